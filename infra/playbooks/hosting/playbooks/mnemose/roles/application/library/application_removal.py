"""Removes from a server what a deployment no longer needs there."""

from __future__ import annotations

import os
import pwd
from pathlib import Path
from typing import Any

from ansible.module_utils.application_change import Change, attempt, names_in, perform, run
from ansible.module_utils.application_layout import UNITS, Layout
from ansible.module_utils.basic import AnsibleModule


def work(given: dict[str, Any], change: Change) -> None:
    layout = Layout(given["record"], given["server"])
    if given["state"] == "pruned" and layout.components:
        prune(layout, given["keep"], change)
        return
    reporter = [UNITS / f"{layout.report_unit}.{kind}" for kind in ("timer", "service")]
    remove_units([*map(layout.unit_file, layout.present_components()), *reporter], change)
    # Any file there may hold secrets, even the draft of a write that was cut short. One is the services' to remove.
    for name in names_in(layout.settings):
        if name != layout.services_env.name:
            change.remove(layout.settings / name)
    if layout.settings.is_dir() and not names_in(layout.settings):
        change.remove(layout.settings)
    has_user = any((user.pw_name, user.pw_dir) == (layout.user, str(layout.home)) for user in pwd.getpwall())
    if not has_user and not layout.installed.is_dir():
        # The user is made first and removed last, so a folder of that name is someone else's.
        return
    if given["state"] == "pruned" and names_in(layout.storage):
        # The volumes stay, and so does the user who owns them.
        for path in (layout.state, layout.current, layout.releases, layout.reporter):
            change.remove(path)
        return
    remove_home(layout, change)
    if has_user and change.will(f"Remove the user {layout.user}"):
        run(["userdel", layout.user])


def remove_home(layout: Layout, change: Change) -> None:
    """A disk that is mounted for the volumes cannot be removed, so it is emptied."""
    if not os.path.ismount(layout.storage):
        change.remove(layout.home)
        return
    for folder, spared in ((layout.storage, "lost+found"), (layout.home, layout.storage.name)):
        for name in names_in(folder):
            if name != spared:
                change.remove(folder / name)


def prune(layout: Layout, keep: list[str], change: Change) -> None:
    wanted = {component["name"] for component in layout.components}
    remove_units([layout.unit_file(name) for name in layout.present_components() if name not in wanted], change)
    for release in names_in(layout.releases):
        if release not in (*keep, layout.current_release()):
            if not change.check_mode:
                (layout.installed / release).unlink(missing_ok=True)
            change.remove(layout.releases / release)


def remove_units(files: list[Path], change: Change) -> None:
    units = [file.name for file in files if file.exists()]
    if units and change.will(f"Stop and remove {', '.join(units)}"):
        run(["systemctl", "disable", "--now", "--no-reload", *units])
        attempt(["systemctl", "reset-failed", *units])
        for file in files:
            file.unlink(missing_ok=True)
        run(["systemctl", "daemon-reload"])


if __name__ == "__main__":
    ARGUMENTS = {
        "record": {"type": "dict", "required": True},
        "server": {"required": True},
        "state": {"choices": ["pruned", "absent"], "required": True},
        "keep": {"type": "list", "elements": "str", "default": []},
    }
    perform(AnsibleModule(ARGUMENTS, supports_check_mode=True), work)
