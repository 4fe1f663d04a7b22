---
- name: Read the backup's copy on the executor
  backup_copy:
    path: "{{ deployment.backup['copy'] }}"
    sha256: "{{ deployment.backup.sha256 }}"
  run_once: true # noqa: run-once[task]
  register: backup_checked

- name: Stop unless the copy is whole
  ansible.builtin.assert:
    that: backup_checked.finding.error is undefined
    fail_msg: "The backup {{ deployment.backup.id }} cannot be used: {{ backup_checked.finding.error | default('') }}"
    quiet: true
