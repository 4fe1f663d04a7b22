---
- name: Remove old releases, and the components that have left
  application_removal:
    record: "{{ deployment.record }}"
    server: "{{ inventory_hostname }}"
    state: pruned
    keep: "{{ application_newest_first | batch(deployment.record.storage.keepReleases) | first }}"
  vars:
    # In a preview, `keep` lacks the ref's commit.
    application_newest_first: "{{ [application_commit] + deployment.keep | reject('eq', application_commit) | list }}"
