"""Archives a deployment's volumes, as the application's user, so that no link in them leads further than it may go."""

from __future__ import annotations

import subprocess
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

FILES_CHANGED = 1


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "deployment": {"required": True},
            "volumes": {"type": "list", "elements": "str", "required": True},
            "path": {"type": "path", "required": True},
        },
        supports_check_mode=True,
    )
    user, storage = f"app-{module.params['deployment']}", Path("/srv/apps", module.params["deployment"], "storage")
    volumes = [name for name in module.params["volumes"] if (storage / name).is_dir()]
    # Not a failure, which would block the very restore that brings the folder back.
    missing = [name for name in module.params["volumes"] if name not in volumes]
    notes = [{"prepared": f"The backup leaves out {name}: there is no folder {storage / name}\n"} for name in missing]
    if module.check_mode or not volumes:
        module.exit_json(changed=True, diff=notes)
    command = ["tar", "--create", "--gzip", "--sparse", "--anchored"]
    command += [f"--exclude={name}/./lost+found" for name in volumes] + [f"{name}/." for name in volumes]
    with Path(module.params["path"]).open("wb") as file:
        identity = {"user": user, "group": user, "extra_groups": []}
        done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, cwd=storage, check=False, **identity)
    if done.returncode not in (0, FILES_CHANGED):
        module.fail_json(msg=f"{user} cannot archive its volumes: {done.stderr.decode(errors='replace')}")
    module.exit_json(changed=True, diff=notes, part={"volumes": volumes})


if __name__ == "__main__":
    main()
