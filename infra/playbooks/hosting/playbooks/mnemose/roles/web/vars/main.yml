---
web_is_here: "{{ deployment.record | mnemose_runs('web', inventory_hostname) }}"
web_acme:
  directory: "{{ acme_directory | default('https://acme-v02.api.letsencrypt.org/directory') }}"
  email: "{{ acme_email | default('') }}"
  ca_bundle: "{{ acme_ca_bundle | default('') }}"
web_shows_notice: >-
  {{ deployment.action == 'suspend' or (deployment.stage == 'suspended' and deployment.action != 'reactivate') }}
