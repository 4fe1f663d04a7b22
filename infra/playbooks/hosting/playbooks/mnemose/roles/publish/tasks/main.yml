---
- name: Commit the record to a branch, and push it
  publish_commit:
    url: "{{ mnemose_repository.url }}"
    folder: "{{ mnemose_repository.folder }}"
    deployment: "{{ deployment }}"
    command: "{{ mnemose_command }}"
  register: publish_pushed

- name: Open a pull request
  publish_pull_request:
    url: "{{ mnemose_repository.url }}"
    branch: "{{ publish_pushed.branch }}"
    base: "{{ publish_pushed.base }}"
    title: "{{ publish_pushed.title }}"
  register: publish_requested
  when: publish_pushed.branch != publish_pushed.base

- name: Report where the record is
  ansible.builtin.set_stats:
    data:
      published: "{{ {'branch': publish_pushed.branch} | combine(publish_requested.found | default({})) }}"
    per_host: true
    aggregate: false
