---
# On the executor.
backup_directory: ~/.local/share/mnemose/backups
# On a server: a dump or an archive is here only on its way to or from the executor.
backup_transit_directory: /var/lib/mnemose-transit
# With `skip`, a database that has no table yet is passed over.
backup_if_empty: fail
