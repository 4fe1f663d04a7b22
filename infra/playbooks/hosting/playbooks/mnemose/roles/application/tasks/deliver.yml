---
- name: Build and install
  block:
    - name: Make the artifact
      application_source:
        repository: "{{ deployment.repository }}"
        source: "{{ deployment.record.source }}"
        commit: "{{ application_commit }}"
        build_user: "{{ build_user | default('mnemose-build') }}"
        build_environment: "{{ build_environment | default({}) }}"
      register: application_built
      delegate_to: localhost
      run_once: true # noqa: run-once[task]
      become: false
      vars:
        ansible_become: false

    - name: Send the artifact
      ansible.builtin.copy:
        src: "{{ application_built.artifact }}"
        dest: /srv/apps/{{ deployment.id }}/incoming.tar.gz
        owner: root
        group: root
        mode: "0600"
      diff: false
      when: application_is_here and not application_survey.installed and not ansible_check_mode

    - name: Install the release
      application_release:
        record: "{{ deployment.record }}"
        server: "{{ inventory_hostname }}"
        release: "{{ application_commit }}"
        state: installed
        sha256: "{{ application_built.sha256 | default(omit) }}"
        install_environment: "{{ install_environment | default({}) }}"
      when: application_is_here and not application_survey.installed
  always:
    - name: Discard the artifact
      ansible.builtin.file:
        path: "{{ application_built.folder }}"
        state: absent
      delegate_to: localhost
      run_once: true # noqa: run-once[task]
      become: false
      diff: false
      changed_when: false
      when: application_built.folder is defined
      vars:
        ansible_become: false
