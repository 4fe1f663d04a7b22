---
- name: Refuse a record with nothing to run
  ansible.builtin.assert:
    that: deployment.record.components | length > 0
    fail_msg: These playbooks run a record's `components`, and it has none. Add one, or bind steps of your own.
    quiet: true

- name: Settle the commit
  when: deployment.ref is not none and ansible_check_mode
  block:
    - name: Resolve the ref
      application_source:
        repository: "{{ deployment.repository }}"
        source: "{{ deployment.record.source }}"
        ref: "{{ deployment.ref }}"
        build_user: "{{ build_user | default('mnemose-build') }}"
      register: application_resolved
      delegate_to: localhost
      run_once: true # noqa: run-once[task]
      become: false
      vars:
        ansible_become: false

    - name: Report the commit
      ansible.builtin.set_stats:
        data:
          commit: "{{ application_resolved.commit }}"
        per_host: true
        aggregate: false
