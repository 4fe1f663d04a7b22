"""Dumps a deployment's database, and counts each table's rows in the snapshot that is dumped."""

from __future__ import annotations

import json
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible.module_utils import backup_postgres as postgres
from ansible.module_utils.basic import AnsibleModule

# No snapshot hides a TRUNCATE, so the tables are locked against one before it is taken.
HOLD = f"""
    SELECT string_agg('ONLY ' || name, ', ') AS tables FROM ({postgres.TABLES}) found (name) \\gset
    BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    LOCK :tables IN ACCESS SHARE MODE;
    SELECT pg_export_snapshot();
"""
ATTEMPTS = 10


class ContentionError(postgres.PostgresError):
    """A TRUNCATE or a change of schema came between the holder's locks and pg_dump's."""


def failure(complaint: str) -> postgres.PostgresError:
    if "LOCK TABLE" in complaint or "deadlock" in complaint:
        return ContentionError(f"its tables are truncated or altered too often; suspend it first. {complaint.strip()}")
    return postgres.PostgresError(complaint.strip())


def dump(name: str, path: Path) -> dict[str, int]:
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*postgres.PSQL, name], **pipes, **postgres.as_postgres()) as holder:
        holder.stdin.write(HOLD)
        holder.stdin.flush()
        snapshot = holder.stdout.readline().strip()
        if not snapshot:
            raise failure(holder.stderr.read())
        # A change of schema that waits for the holder would keep pg_dump waiting for ever.
        command = ["pg_dump", "--format=custom", f"--snapshot={snapshot}", "--lock-wait-timeout=1s", name]
        with path.open("wb") as file:
            done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, check=False, **postgres.as_postgres())
        if done.returncode:
            raise failure(done.stderr)
        counts, complaint = holder.communicate(postgres.COUNT)
        if holder.returncode:
            raise failure(complaint)
        return json.loads(counts)


def dump_patiently(name: str, path: Path) -> dict[str, int]:
    for _ in range(ATTEMPTS - 1):
        with suppress(ContentionError):
            return dump(name, path)
    return dump(name, path)


def take(module: AnsibleModule) -> dict[str, Any]:
    name, may_skip = module.params["name"], module.params["if_empty"] == "skip"
    # The preview of a first provisioning finds no database yet.
    if may_skip and module.check_mode and postgres.describe(name) is None:
        return {"empty": True}
    row = postgres.require_own(name, module.params["deployment"])
    if not postgres.sql(f"{postgres.TABLES} LIMIT 1", name):
        if may_skip:
            return {"empty": True}
        raise postgres.PostgresError(
            f"{name} has no table, and an empty backup never verifies; restore or suspend with --no-backup"
        )
    if module.check_mode:
        return {"changed": True, "empty": False}
    tables = dump_patiently(name, Path(module.params["path"]))
    return {"changed": True, "empty": False, "part": {"tables": tables, "locale": postgres.locale_of(row)}}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "deployment": {"required": True},
            "name": {"required": True},
            "path": {"type": "path", "required": True},
            "if_empty": {"choices": ["fail", "skip"], "required": True},
        },
        supports_check_mode=True,
    )
    try:
        module.exit_json(**take(module))
    except (postgres.PostgresError, OSError) as error:
        module.fail_json(msg=f"cannot dump the database: {error}")


if __name__ == "__main__":
    main()
