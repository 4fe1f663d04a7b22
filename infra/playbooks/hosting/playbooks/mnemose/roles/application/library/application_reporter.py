"""Installs the program that reports a deployment, with its key and its timer, and gives the public key."""

from __future__ import annotations

import base64
import json
from typing import Any

from ansible.module_utils.application_change import Change, perform, run, store
from ansible.module_utils.application_health import status
from ansible.module_utils.application_layout import UNITS, Layout
from ansible.module_utils.basic import AnsibleModule

KEY_BYTES = 32
SERVICE = """[Unit]
Description=Report {name} to Mnemose

[Service]
Type=oneshot
ExecStart=/usr/bin/python3 -BEs {folder}/report.py
TimeoutStartSec=30
NoNewPrivileges=yes
CapabilityBoundingSet=
ProtectSystem=strict
ProtectHome=yes
PrivateTmp=yes
ReadWritePaths={folder}
"""
TIMER = """[Unit]
Description=Report {name} to Mnemose every five minutes

[Timer]
OnActiveSec=1min
OnUnitActiveSec=5min
AccuracySec=10s

[Install]
WantedBy=timers.target
"""


def work(given: dict[str, Any], change: Change) -> dict[str, str]:
    layout = Layout(given["record"], given["server"])
    folder, source = layout.reporter, layout.record["source"]
    for name, text in given["files"].items():
        change.write(folder / name, text, summary=f"Write {folder / name}")
    settings = {
        "format": 1,
        "url": f"{given['inbox']}/{layout.server}",
        "repository": source["repository"],
        "runtime": source["runtime"],
        "packages": layout.record["packages"],
        "units": {component["name"]: layout.unit(component["name"]) for component in layout.components},
        "current": str(layout.current),
        "settings": str(layout.settings),
    }
    change.write(folder / "report.json", json.dumps(settings, indent=2) + "\n")
    key = folder / "key.pem"
    if not key.exists() and change.will(f"Make the key {key}"):
        store(key, run(["openssl", "genpkey", "-algorithm", "ed25519"]))

    timer = f"{layout.report_unit}.timer"
    written = [
        change.write(UNITS / name, text.format(name=layout.name, folder=folder), 0o644)
        for name, text in ((f"{layout.report_unit}.service", SERVICE), (timer, TIMER))
    ]
    if (any(written) or status(timer)["ActiveState"] != "active") and change.will(f"Start {timer}"):
        run(["systemctl", "enable", "--now", timer])
    if not key.exists():
        return {}
    public = base64.b64decode(run(["openssl", "pkey", "-in", key, "-pubout"]).splitlines()[1])
    return {"public_key": base64.b64encode(public[-KEY_BYTES:]).decode()}


if __name__ == "__main__":
    ARGUMENTS = {
        "record": {"type": "dict", "required": True},
        "server": {"required": True},
        "inbox": {"required": True},
        "files": {"type": "dict", "required": True},
    }
    perform(AnsibleModule(ARGUMENTS, supports_check_mode=True), work)
