---
- name: Survey the servers
  ansible.builtin.import_tasks: survey.yml

- name: Prepare the user, the folders, the packages and the environment
  application_home:
    record: "{{ deployment.record }}"
    server: "{{ inventory_hostname }}"
    command: "{{ mnemose_command | default(omit) }}"
    secrets: >-
      {{ dict(application_secret_names
              | zip(query('vars', *(application_secret_names | map('regex_replace', '^', 'secret_'))))) }}
    install_environment: "{{ install_environment | default({}) }}"
  register: application_prepared
  when: application_is_here

- name: Deliver the release to the servers that lack it
  ansible.builtin.include_tasks: deliver.yml
  when: application_surveys | rejectattr('installed') | list | length > 0
