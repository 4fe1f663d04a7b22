"""Unpacks an archive of volumes beside the deployment's own, as the application's user."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

from ansible.module_utils.backup_exchange import Volumes
from ansible.module_utils.basic import AnsibleModule


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "deployment": {"required": True},
            "command": {"required": True},
            "volumes": {"type": "list", "elements": "str", "required": True},
            "path": {"type": "path", "required": True},
        },
        supports_check_mode=True,
    )
    if module.check_mode:
        module.exit_json(changed=True)
    user = f"app-{module.params['deployment']}"
    volumes = Volumes(module.params["deployment"], module.params["command"], module.params["volumes"])
    volumes.work.mkdir(mode=0o700)
    volumes.incoming.mkdir(mode=0o700)
    shutil.chown(volumes.incoming, user, user)
    with Path(module.params["path"]).open("rb") as archive:
        command = ["tar", "--extract", "--gzip", "--preserve-permissions", *volumes.names]
        identity = {"user": user, "group": user, "extra_groups": []}
        done = subprocess.run(
            command, stdin=archive, capture_output=True, cwd=volumes.incoming, check=False, **identity
        )
    if done.returncode:
        module.fail_json(msg=f"cannot unpack the volumes: {done.stderr.decode(errors='replace')}")
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
