"""Switches, starts, stops or checks a deployment's components on a server.

A component that has come up healthy leaves a digest of all that it started with. It is restarted when that differs, so
a run that was cut short is made good by the next.
"""

from __future__ import annotations

import hashlib
import json
from typing import Any

from ansible.module_utils.application_change import Change, Refusal, attempt, erase, perform, read, run, store
from ansible.module_utils.application_health import await_health, is_listening, status, unhealthy
from ansible.module_utils.application_layout import Layout
from ansible.module_utils.application_units import component_unit, endpoint
from ansible.module_utils.basic import AnsibleModule

STOPPED = ("inactive", "failed")


def digest(layout: Layout, unit: str, release: str) -> str:
    files = (layout.installed / release, layout.app_env, layout.services_env)
    return hashlib.sha256(json.dumps([unit, release, *map(read, files)]).encode()).hexdigest()


def switch(layout: Layout, given: dict[str, Any], change: Change) -> dict[str, list[str]]:
    release = given["release"]
    if not change.check_mode and not layout.is_installed(release):
        raise Refusal(f"{release} is not installed on {layout.server}; provision again")
    units = {each["name"]: component_unit(layout, each, given["address"]) for each in layout.components}
    is_moving = layout.current_release() != release
    is_all_stale = is_moving or (change.check_mode and given["rewritten"])
    stale = [name for name, unit in units.items() if is_all_stale or not runs_as(layout, name, unit, given)]

    ports = {each["port"] for each in layout.components if "port" in each}
    for name in layout.present_components():
        place = endpoint(read(layout.unit_file(name)) or "")
        if name not in units and place and place[1] in ports:
            halt(layout, [name], change)
    if stale and not change.check_mode:
        for name in stale:
            erase(layout.started / name)
        # Before the link moves, so that no old process reads a new file.
        attempt(["systemctl", "stop", *map(layout.unit, stale)])
    for name, unit in units.items():
        change.write(layout.unit_file(name), unit, 0o644)
    change.write(layout.release_env, f"RELEASE={release}\n")
    if is_moving and change.will(f"Point {layout.current} at {release}"):
        draft = layout.home / ".current.new"
        erase(draft)
        draft.symlink_to(f"releases/{release}")
        draft.replace(layout.current)
    if given["migrated"] and not change.check_mode and not (layout.migrated / release).exists():
        store(layout.migrated / release, "")
    launch(layout, stale, given["patience"], change)
    return {"restarted": stale}


def runs_as(layout: Layout, name: str, unit: str, given: dict[str, Any]) -> bool:
    started = read(layout.started / name)
    if read(layout.unit_file(name)) != unit or started is None:
        return False
    # A changed secret may be why the release failed, so going back spares what still runs on the old value.
    return (given["returning"] or started == digest(layout, unit, given["release"])) and is_up(layout, name)


def revert(layout: Layout, given: dict[str, Any], change: Change) -> None:
    former = json.loads(read(layout.former_env) or "null")
    if not former or former["command"] != given["command"] or former["text"] == read(layout.app_env):
        return
    for name in layout.present_components():
        # One that started on the values that are taken back must start again.
        unit = read(layout.unit_file(name)) or ""
        if read(layout.started / name) == digest(layout, unit, layout.current_release() or ""):
            change.remove(layout.started / name)
    change.write(layout.app_env, former["text"], summary=f"Put the former {layout.app_env} back")


def is_up(layout: Layout, name: str) -> bool:
    seen = status(layout.unit(name))
    return (seen["ActiveState"], seen["UnitFileState"]) == ("active", "enabled")


def launch(layout: Layout, names: list[str], patience: int, change: Change) -> None:
    units = [layout.unit(name) for name in names]
    if not names or not change.will(f"Start {', '.join(units)} anew, and check the health"):
        return
    seen = [status(unit) for unit in units]
    if any(each["UnitFileState"] != "enabled" or each["NeedDaemonReload"] == "yes" for each in seen):
        run(["systemctl", "enable", *units])
    texts = {name: read(layout.unit_file(name)) or "" for name in names}
    for name, before in zip(names, seen, strict=True):
        place = endpoint(texts[name])
        # Its answers would pass for the component's.
        if place and before["ActiveState"] in STOPPED and is_listening(place):
            raise Refusal(f"another program listens on port {place[1]} of {layout.server}; give {name} another")
    attempt(["systemctl", "start", *units])
    for component in layout.components:
        if (name := component["name"]) in names:
            await_health(layout, component, patience)
            store(layout.started / name, digest(layout, texts[name], layout.current_release() or ""))


def halt(layout: Layout, names: list[str], change: Change) -> None:
    units = [layout.unit(name) for name in names if not is_halted(layout, name)]
    if units and change.will(f"Stop and disable {', '.join(units)}"):
        run(["systemctl", "disable", "--now", *units])


def is_halted(layout: Layout, name: str) -> bool:
    seen = status(layout.unit(name))
    return seen["ActiveState"] in STOPPED and seen["UnitFileState"] != "enabled"


def start(layout: Layout, given: dict[str, Any], change: Change) -> None:
    # In a preview, what stopped them before was only predicted.
    names = [each["name"] for each in layout.components if change.check_mode or not is_up(layout, each["name"])]
    launch(layout, names, given["patience"], change)


def stop(layout: Layout, given: dict[str, Any], change: Change) -> None:
    halt(layout, layout.present_components(), change)
    if given["forget_migrations"]:
        change.remove(layout.migrated)


def check_healthy(layout: Layout, given: dict[str, Any], change: Change) -> None:
    try:
        if given["release"] and layout.current_release() != given["release"]:
            raise Refusal(f"{layout.current} leads to {layout.current_release()}, not to {given['release']}")
        for component in layout.components:
            await_health(layout, component, given["patience"])
            if not is_up(layout, component["name"]):
                raise unhealthy(layout, component["name"], "it would not start at boot")
    finally:
        report(layout, change)


def check_halted(layout: Layout, _given: dict[str, Any], change: Change) -> None:
    report(layout, change)
    if running := [layout.unit(name) for name in layout.present_components() if not is_halted(layout, name)]:
        raise Refusal(f"{', '.join(running)} is still running, or would start at boot")


def report(layout: Layout, change: Change) -> None:
    """An inbox that is out of reach says nothing about the application."""
    if not change.check_mode:
        attempt(["systemctl", "start", f"{layout.report_unit}.service"])


STATES = {
    "switched": switch,
    "reverted": revert,
    "started": start,
    "stopped": stop,
    "healthy": check_healthy,
    "halted": check_halted,
}


def work(given: dict[str, Any], change: Change) -> dict[str, list[str]] | None:
    layout = Layout(given["record"], given["server"])
    if given["state"] == "healthy" and change.check_mode:
        return None
    return STATES[given["state"]](layout, given, change)


if __name__ == "__main__":
    ARGUMENTS = {
        "record": {"type": "dict", "required": True},
        "server": {"required": True},
        "state": {"choices": list(STATES), "required": True},
        "command": {},
        "release": {},
        "address": {},
        "patience": {"type": "int", "default": 60},
        # Whether a preview has predicted another environment.
        "rewritten": {"type": "bool", "default": False},
        # Every server notes a migration, since the one that ran it may leave the record.
        "migrated": {"type": "bool", "default": False},
        "returning": {"type": "bool", "default": False},
        "forget_migrations": {"type": "bool", "default": False},
    }
    perform(AnsibleModule(ARGUMENTS, supports_check_mode=True), work)
