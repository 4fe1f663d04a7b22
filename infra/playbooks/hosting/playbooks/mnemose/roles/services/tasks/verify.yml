---
- name: Check that the services can be reached
  mnemose_service_urls:
    deployment: "{{ deployment.id }}"
    state: reachable
    names: "{{ deployment.record | mnemose_service_variables(inventory_hostname) }}"
  become: true
  when: deployment.action != 'teardown'

- name: Check that the services are gone
  ansible.builtin.include_tasks: gone.yml
  when: deployment.action == 'teardown'
