---
- name: Look for what is left to remove
  ansible.builtin.import_tasks: absent.yml
  check_mode: true

- name: Check that nothing is left
  ansible.builtin.assert:
    that:
      - services_database_left is not changed
      - services_redis_left is not changed
      - services_urls_left is not changed
      - services_rules_left is not changed
    fail_msg: Something of the deployment's is left; the tasks above show what.
    quiet: true
