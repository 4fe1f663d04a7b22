---
- name: Switch this server
  block:
    - name: Switch to the release, restart what changed and check its health
      application_components:
        record: "{{ deployment.record }}"
        server: "{{ inventory_hostname }}"
        state: switched
        release: "{{ application_commit }}"
        address: "{{ private_address | default(ansible_facts.default_ipv4.address) | default(omit) }}"
        patience: "{{ health_timeout | default(omit) }}"
        returning: "{{ application_returns | default(false) }}"
        rewritten: "{{ application_prepared.rewritten | default(false) }}"
        migrated: >-
          {{ application_surveys | map(attribute='migrated', default=false) | select | list | length > 0
             or hostvars[application_servers[0]].application_migration.changed | default(false) }}
      register: application_switched
  always:
    - name: Note whether it serves now
      ansible.builtin.set_fact:
        application_serves: "{{ application_switched.restarted is defined }}"

    - name: Stop a first release that failed
      ansible.builtin.import_tasks: stop.yml
      when: deployment.current is none and not application_serves
