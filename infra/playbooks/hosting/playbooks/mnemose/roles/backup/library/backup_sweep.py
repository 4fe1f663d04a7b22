"""Deletes from a server whatever a backup or a restore of a deployment left when it was killed."""

from __future__ import annotations

import shutil
from pathlib import Path

from ansible.module_utils import backup_postgres as postgres
from ansible.module_utils.basic import AnsibleModule


def leftovers(deployment: str, name: str) -> list[str]:
    """The statements that drop them, if the role is the deployment's."""
    if not name or not shutil.which("psql"):
        return []
    owner = f"""(SELECT oid FROM pg_roles WHERE rolname = {postgres.literal(name)}
        AND shobj_description(oid, 'pg_authid') = {postgres.literal(f"mnemose:{deployment}")})"""
    databases = ", ".join(postgres.literal(f"{name}-{use}") for use in ("scratch", "incoming", "replaced"))
    return postgres.sql(f"""
        SELECT format('DROP DATABASE %I WITH (FORCE);', datname) FROM pg_database
        WHERE datname IN ({databases}) AND datdba = {owner};
        SELECT format('DROP ROLE %I;', rolname) FROM pg_roles
        WHERE rolname = {postgres.literal(f"{name}-loader")} AND {owner} IS NOT NULL;
    """).splitlines()


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "deployment": {"required": True},
            "database": {"default": ""},
            "transit": {"type": "path", "required": True},
        },
        supports_check_mode=True,
    )
    transit = Path(module.params["transit"])
    try:
        statements = leftovers(module.params["deployment"], module.params["database"])
        changed = bool(statements) or transit.exists()
        if statements and not module.check_mode:
            postgres.sql("\n".join(statements))
        if transit.exists() and not module.check_mode:
            shutil.rmtree(transit)
    except (postgres.PostgresError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=changed, diff={"prepared": "\n".join(statements)})


if __name__ == "__main__":
    main()
