"""Restores a dump into a new database beside the deployment's, and compares its rows with the manifest's."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.module_utils import backup_postgres as postgres
from ansible.module_utils.basic import AnsibleModule


def load(name: str, path: Path, part: dict[str, Any], keep: bool) -> dict[str, Any]:
    """The new database stays only if it is to be kept, and is whole."""
    postgres.sweep(name)
    is_kept = False
    try:
        with path.open("rb") as dump:
            restored = postgres.load(dump, f"{name}-{'incoming' if keep else 'scratch'}", name, part["locale"])
        difference = postgres.difference(part["tables"], restored)
        is_kept = keep and not difference
        return {"restored": restored} | ({"error": difference} if difference else {})
    except postgres.DumpError as error:
        return {"error": f"its dump does not restore: {error}"}
    finally:
        if not is_kept:
            postgres.sweep(name)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "deployment": {"required": True},
            "name": {"required": True},
            "path": {"type": "path", "required": True},
            "part": {"type": "dict", "required": True},
            "keep": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    name, part, keep = module.params["name"], module.params["part"], module.params["keep"]
    try:
        postgres.require_own(name, module.params["deployment"])
        if module.check_mode:
            summary = f"tables: {len(part['tables'])}, rows: {sum(part['tables'].values())}"
            module.exit_json(changed=True, finding={}, diff={"prepared": summary})
        finding = load(name, Path(module.params["path"]), part, keep)
    except (postgres.PostgresError, OSError) as error:
        module.fail_json(msg=f"cannot restore the backup: {error}")
    if keep and "error" in finding:
        module.fail_json(msg=f"cannot restore the backup: {finding['error']}")
    module.exit_json(changed=keep, finding=finding)


if __name__ == "__main__":
    main()
