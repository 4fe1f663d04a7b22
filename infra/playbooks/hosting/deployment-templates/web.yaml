apiVersion: mnemose/v1
kind: DeploymentTemplate
name: web
description: A Python application under gunicorn, behind nginx, with PostgreSQL.
source:
  repository: app
  ref: main
  # It installs from the repository's uv.lock, which must hold gunicorn.
  runtime: python
  # Run once for each release, after a verified backup:
  # migrate: [python, manage.py, migrate]
web:
  domain: "{{ name }}.example.com"
  server: WEB_SERVER
  component: web
database:
  server: DATABASE_SERVER
components:
  - name: web
    servers: [WEB_SERVER]
    command: [gunicorn, --bind, "${HOST}:${PORT}", "app:app"]
    # 0 takes a free one.
    port: 0
    health: /
secrets:
  SECRET_KEY: "{{ name }}.secret-key"
