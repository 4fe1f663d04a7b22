---
- name: Look for what is left to change
  ansible.builtin.import_tasks: main.yml
  check_mode: true

- name: Check that nothing is left
  ansible.builtin.assert:
    that:
      - baseline_access is not changed
      - baseline_people is not changed
      - baseline_upgrades is not changed
    fail_msg: The server differs from the baseline; the tasks above show how.
    quiet: true
