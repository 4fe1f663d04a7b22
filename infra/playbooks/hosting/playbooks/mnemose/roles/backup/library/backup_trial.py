"""Restores a dump into a scratch database, counts its rows, and drops it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.module_utils import backup_postgres as postgres
from ansible.module_utils.basic import AnsibleModule


def trial(name: str, path: Path, part: dict[str, Any]) -> dict[str, Any]:
    postgres.sweep(name)
    try:
        with path.open("rb") as dump:
            restored = postgres.load(dump, f"{name}-scratch", name, part["locale"])
    except postgres.DumpError as error:
        return {"error": f"its dump does not restore: {error}"}
    finally:
        postgres.sweep(name)
    difference = postgres.difference(part["tables"], restored)
    return {"restored": restored} | ({"error": difference} if difference else {})


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "deployment": {"required": True},
            "name": {"required": True},
            "path": {"type": "path", "required": True},
            "part": {"type": "dict", "required": True},
        },
        supports_check_mode=True,
    )
    name = module.params["name"]
    try:
        postgres.require_own(name, module.params["deployment"])
        if module.check_mode:
            module.exit_json(changed=True, finding={})
        module.exit_json(finding=trial(name, Path(module.params["path"]), module.params["part"]))
    except (postgres.PostgresError, OSError) as error:
        module.fail_json(msg=f"cannot try the backup: {error}")


if __name__ == "__main__":
    main()
