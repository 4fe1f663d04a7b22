---
- name: Send requests to the servers that are not drained
  mnemose_web:
    deployment: "{{ deployment.id }}"
    state: routed
    drained: "{{ web_drained }}"
    drain_seconds: "{{ web_drain_seconds }}"
  become: true
  delegate_to: "{{ deployment.record.web.server | default(inventory_hostname) }}"
  throttle: 1
  when: deployment.record.web is defined
