"""The steps by which restored data takes the place of a deployment's own on one server.

`check` refuses what could not be swapped, `swap` sets the old data aside, `undo` brings it back,
and `settle` deletes it.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.module_utils.backup_exchange import Database, Volumes
from ansible.module_utils.backup_postgres import PostgresError
from ansible.module_utils.basic import AnsibleModule


def perform(module: AnsibleModule) -> dict[str, Any]:
    step, deployment, command = (module.params[key] for key in ("step", "deployment", "command"))
    database, volumes = module.params["database"], module.params["volumes"]
    places: list[Database | Volumes] = [Database(deployment, command, database)] if database else []
    # A rollback goes by what it finds, since the copy that named the volumes may be gone.
    places += [Volumes(deployment, command, volumes)] if volumes or step == "undo" else []
    settled = Path("/run", f"mnemose-restore-{deployment}")

    if step == "check":
        for place in places:
            place.check()
        return {"swapped": all(place.is_swapped() for place in places)}
    if step == "undo" and settled.exists() and settled.read_text() == command:
        return {"settled": True}
    changed = step != "undo" or any(place.is_swapped() for place in places)
    if not module.check_mode:
        if step == "settle":
            settled.write_text(command)
        for place in places:
            {"swap": place.swap, "undo": place.undo, "settle": place.settle}[step]()
    names = [f"the database {database}"] * bool(database) + [f"the volume {name}" for name in volumes]
    return {"changed": changed, "diff": {"prepared": "\n".join(names)}}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "step": {"choices": ["check", "swap", "undo", "settle"], "required": True},
            "deployment": {"required": True},
            "command": {"required": True},
            "database": {"default": ""},
            "volumes": {"type": "list", "elements": "str", "default": []},
        },
        supports_check_mode=True,
    )
    try:
        module.exit_json(**perform(module))
    except (PostgresError, OSError) as error:
        module.fail_json(msg=str(error))


if __name__ == "__main__":
    main()
