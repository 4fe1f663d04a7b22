---
- name: Restart a unit
  hosts: all
  gather_facts: false
  tasks:
    - name: Restart the unit
      ansible.builtin.systemd:
        name: "{{ unit }}"
        state: restarted
      become: true
