---
- name: Remove old releases, and the components that have left
  application_removal:
    record: "{{ deployment.record }}"
    server: "{{ inventory_hostname }}"
    state: pruned
    keep: "{{ ([application_commit] + deployment.keep | reject('eq', application_commit) | list)[:deployment.record.storage.keepReleases] }}"
