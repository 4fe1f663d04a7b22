---
- name: Look for the release
  application_release:
    record: "{{ deployment.record }}"
    server: "{{ inventory_hostname }}"
    release: "{{ application_commit }}"
    state: surveyed
    renew: "{{ deployment.ref is not none and application_commit != deployment.current }}"
  register: application_survey
  when: application_is_here

# A server that is down takes its turn first, so that none is drained in favour of it. So does one that an edit leaves
# alone, while nginx can still turn to the others.
- name: Note whether it serves
  ansible.builtin.set_fact:
    application_serves: "{{ not application_survey.down }}"
    application_goes_first: "{{ application_survey.down or application_is_left_alone }}"
  when: application_survey.down is defined

- name: Find the address at which nginx reaches it
  ansible.builtin.import_role:
    name: addresses
  when: application_faces_nginx
