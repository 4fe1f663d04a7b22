---
# One server's turn, in a play with `serial: 1`. The next turn, or `route`, puts it back in the upstream.
- name: Drain the server, if another can answer for it
  when:
    - not ansible_check_mode
    - inventory_hostname in application_web_servers
    - application_serving | reject('eq', inventory_hostname) | list | length > 0
  block:
    - name: See what would restart
      application_components:
        record: "{{ deployment.record }}"
        server: "{{ inventory_hostname }}"
        state: switched
        release: "{{ application_commit }}"
        address: "{{ private_address | default(ansible_facts.default_ipv4.address) | default(omit) }}"
        returning: "{{ application_returns | default(false) }}"
      register: application_foreseen
      check_mode: true
      changed_when: false
      when: application_survey.current

    - name: Take the server out of the upstream
      ansible.builtin.include_role:
        name: web
        tasks_from: route
      vars:
        web_drained: >-
          {{ application_web_servers | reject('in', application_serving | reject('eq', inventory_hostname) | list) | list }}
      when: >-
        not application_survey.current
        or deployment.record.web.component in application_foreseen.restarted | default([])

- name: Switch
  ansible.builtin.import_tasks: switch.yml
