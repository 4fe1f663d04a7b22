---
application_servers: "{{ deployment.record.components | map(attribute='servers') | flatten | unique }}"
application_is_here: "{{ inventory_hostname in application_servers }}"
application_web_servers: >-
  {{ deployment.record.components | selectattr('name', 'eq', deployment.record.web.component | default(''))
     | map(attribute='servers') | flatten }}
application_is_left_alone: >-
  {{ application_web_servers == [inventory_hostname]
     and deployment.previous.web | default(none) == deployment.record.web
     and deployment.previous.components | selectattr('name', 'eq', deployment.record.web.component)
         | map(attribute='servers') | flatten | length > 1 }}
application_faces_nginx: >-
  {{ inventory_hostname in application_web_servers and inventory_hostname != deployment.record.web.server }}
# In a preview, a ref has been resolved here.
application_commit: >-
  {{ deployment.current if application_returns | default(false)
     else application_resolved.commit | default(deployment.release) }}
application_surveys: >-
  {{ application_servers | map('extract', hostvars) | map(attribute='application_survey', default={}) | list }}
application_has_new_database: "{{ deployment.record | mnemose_has_new_database(deployment.previous) }}"
application_secret_names: "{{ deployment.record.secrets | list }}"
application_serving: >-
  {{ application_web_servers | map('extract', hostvars) | selectattr('application_serves', 'defined')
     | selectattr('application_serves') | map(attribute='inventory_hostname') | list }}
