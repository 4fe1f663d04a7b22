---
# A server that fails, or is out of reach, must not keep the others from going back. The last check fails for it.
- name: Put the previous release back
  ignore_unreachable: true
  block:
    - name: Take the server's turn
      ansible.builtin.import_tasks: turn.yml
  rescue:
    - name: Switch even if nginx could not be told
      when: application_switched is undefined
      block:
        - name: Switch
          ansible.builtin.import_tasks: switch.yml
      rescue:
        - name: Go on to the next server
          ansible.builtin.meta: noop
