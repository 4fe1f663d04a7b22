"""Looks for, installs or migrates one release on a server."""

from __future__ import annotations

import hashlib
import json
import shutil
from typing import Any

from ansible.module_utils.application_change import Change, Refusal, erase, perform, read, run, store
from ansible.module_utils.application_health import status
from ansible.module_utils.application_job import run_job
from ansible.module_utils.application_layout import UV, Layout
from ansible.module_utils.application_units import application_settings, command_line, confinement, quoted
from ansible.module_utils.basic import AnsibleModule

UV_OPTIONS = ["--no-dev", "--no-cache", "--compile-bytecode", "--no-python-downloads", "--python=/usr/bin/python3"]
INSTALLERS = {
    "python": [UV, "sync", "--frozen", *UV_OPTIONS],
    "node": ["/usr/bin/env", "npm", "ci", "--omit=dev", "--no-audit", "--no-fund", "--no-update-notifier"],
}


def recipe(layout: Layout) -> dict[str, Any]:
    return {key: layout.record["source"].get(key) for key in ("runtime", "path", "build")}


def survey(layout: Layout, given: dict[str, Any], _change: Change) -> dict[str, bool]:
    release = given["release"]
    is_installed = layout.is_installed(release)
    if is_installed and given["renew"]:
        is_installed = json.loads(read(layout.installed / release) or "{}").get("recipe") == recipe(layout)
    web = [component["name"] for component in layout.components if layout.answers_web(component["name"])]
    is_down = any(
        not (layout.started / name).exists() or status(layout.unit(name))["ActiveState"] != "active" for name in web
    )
    return {
        "installed": is_installed,
        "migrated": (layout.migrated / release).exists(),
        "current": layout.current_release() == release,
        "down": is_down,
    }


def install(layout: Layout, given: dict[str, Any], change: Change) -> None:
    """A virtual environment cannot be moved, so it is made in place. Only the mark, written last, makes it count."""
    release = given["release"]
    folder, mark = layout.releases / release, layout.installed / release
    if not change.will(f"Install {folder} with its locked dependencies"):
        return
    try:
        with layout.incoming.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if digest != given["sha256"]:
            raise Refusal(f"the artifact arrived with the digest {digest}, not {given['sha256']}; release again")
        erase(mark)
        erase(folder)
        folder.mkdir(mode=0o750)
        shutil.chown(folder, layout.user, layout.user)
        settings = confinement(layout, folder, folder)
        run_job(layout, "unpacking", [*settings, f"StandardInput=file:{layout.incoming}"], ["tar", "-xzf", "-"])
        settings += [f"Environment={quoted(f'{name}={value}')}" for name, value in given["install_environment"].items()]
        run_job(layout, "installing the dependencies", settings, INSTALLERS[layout.record["source"]["runtime"]])
        run(["sync", "--file-system", layout.releases])
        store(mark, json.dumps({"format": 1, "sha256": digest, "recipe": recipe(layout)}))
    finally:
        erase(layout.incoming)
        if not mark.exists():
            erase(folder)


def migrate(layout: Layout, given: dict[str, Any], change: Change) -> None:
    release, command = given["release"], layout.record["source"]["migrate"]
    if change.will(f"Run {json.dumps(command, ensure_ascii=False)}"):
        folder = layout.releases / release
        settings = [*application_settings(layout, folder), f"Environment=RELEASE={release}"]
        run_job(layout, "the migration", settings, command_line(layout, folder, command))
        store(layout.migrated / release, "")


STATES = {"surveyed": survey, "installed": install, "migrated": migrate}


def work(given: dict[str, Any], change: Change) -> dict[str, bool] | None:
    return STATES[given["state"]](Layout(given["record"], given["server"]), given, change)


if __name__ == "__main__":
    ARGUMENTS = {
        "record": {"type": "dict", "required": True},
        "server": {"required": True},
        "release": {"required": True},
        "state": {"choices": list(STATES), "required": True},
        # Whether one that was built by another `source` counts as missing.
        "renew": {"type": "bool", "default": False},
        "sha256": {},
        "install_environment": {"type": "dict", "default": {}, "no_log": True},
    }
    perform(AnsibleModule(ARGUMENTS, supports_check_mode=True), work)
