apiVersion: mnemose/v1
kind: Schedule
name: nightly-audit
description: Runs site.yml in check mode, and raises an alert for each server that has drifted.
cron: "30 3 * * *"
timeZone: Europe/Berlin
operation: site
target: web
audit: true
