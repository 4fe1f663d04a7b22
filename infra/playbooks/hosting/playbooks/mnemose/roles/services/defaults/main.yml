---
# A playbook that undoes a provisioning gives these two the other way round.
services_record: "{{ deployment.record }}"
services_previous: "{{ deployment.previous | default(none) }}"
# While an edited record is rolled out: nothing is cleaned up, and what the previous one reached stays open.
services_overlap: false
