"""Gives the application its user, folders, packages and environment on a server. It restarts nothing."""

from __future__ import annotations

import grp
import json
import os
import pwd
import shutil
import time
from pathlib import Path
from typing import Any

from ansible.module_utils.application_change import (
    Change,
    Refusal,
    attempt,
    erase,
    names_in,
    perform,
    read,
    run,
    store,
)
from ansible.module_utils.application_layout import UV, UV_HOME, UV_VERSION, Layout
from ansible.module_utils.application_masks import known_secrets
from ansible.module_utils.application_units import SYSTEM_PATH, environment_file
from ansible.module_utils.basic import AnsibleModule

MAX_MASKS = 200
LOCK_SECONDS = 300


def work(given: dict[str, Any], change: Change) -> dict[str, Any]:
    layout = Layout(given["record"], given["server"])
    record, secrets = layout.record, given["secrets"]
    environment = environment_file({**record["env"], **secrets})
    runtime = record["source"]["runtime"]

    add_user(layout, change)
    add_folders(layout, change)
    add_packages([*runtime_packages(runtime), *record["packages"]], given["install_environment"], change)
    if runtime == "python":
        add_uv(given["install_environment"], change)

    if not change.check_mode:
        # Before a new value can reach a log, and while the old one is still known.
        values = list(dict.fromkeys([*secrets.values(), *known_secrets(layout.settings)]))[:MAX_MASKS]
        masks = json.dumps({"format": 1, "values": values})
        if read(layout.masks) != masks:
            store(layout.masks, masks)
        keep_former(layout, environment, given["command"])
    names = ", ".join(sorted({**record["env"], **secrets})) or "no variable"
    return {"rewritten": change.write(layout.app_env, environment, summary=f"Write {layout.app_env} with {names}")}


def keep_former(layout: Layout, environment: str, command: str | None) -> None:
    """For the rollback of this command, and of no later one."""
    if (former := read(layout.app_env)) not in (None, environment):
        store(layout.former_env, json.dumps({"command": command, "text": former}))


def add_user(layout: Layout, change: Change) -> None:
    try:
        home = pwd.getpwnam(layout.user).pw_dir
    except KeyError:
        # A disk may be mounted for the volumes beforehand.
        if set(names_in(layout.home)) - {layout.storage.name} and not layout.installed.is_dir():
            raise Refusal(f"{layout.home} holds files that are not this deployment's; move them away") from None
        if change.will(f"Add the user {layout.user}"):
            account = ["--system", "--user-group", "--no-create-home", "--shell", "/usr/sbin/nologin"]
            run(["useradd", *account, "--home-dir", layout.home, layout.user])
        return
    if home != str(layout.home):
        raise Refusal(f"the user {layout.user} exists and is not this deployment's; rename one of them")


def add_folders(layout: Layout, change: Change) -> None:
    try:
        uid, gid = pwd.getpwnam(layout.user).pw_uid, grp.getgrnam(layout.user).gr_gid
    except KeyError:
        uid = gid = -1
    folders = [(folder, 0) for folder in (layout.home, layout.releases, layout.storage)]
    folders += [(layout.storage / volume, uid) for volume in layout.record["storage"]["volumes"]]
    for folder, owner in folders:
        found = folder.stat() if folder.exists() else None
        # A volume's mode is the application's own affair.
        is_right = found and (found.st_uid, found.st_gid) == (owner, gid) and (owner or found.st_mode & 0o777 == 0o750)
        if not is_right and change.will(f"Make {folder}"):
            folder.mkdir(parents=True, exist_ok=True)
            os.chown(folder, owner, gid)
            folder.chmod(0o750)
    if not change.check_mode:
        layout.settings.parent.mkdir(parents=True, exist_ok=True)
        layout.settings.mkdir(mode=0o700, exist_ok=True)


def runtime_packages(runtime: str) -> list[str]:
    reporting = ["ca-certificates", "openssl"]
    if runtime == "python":
        return [*reporting, "python3-venv"]
    # A team may have installed a newer Node than Debian's.
    return reporting if shutil.which("npm", path=SYSTEM_PATH) else [*reporting, "nodejs", "npm"]


def add_packages(wanted: list[str], environment: dict[str, Any], change: Change) -> None:
    listing = run(["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package},${Provides}\n"])
    rows = [line.removeprefix("installed ") for line in listing.splitlines() if line.startswith("installed ")]
    present = {name.split()[0] for row in rows for name in row.split(",") if name.strip()}
    missing = [name for name in dict.fromkeys(wanted) if name not in present]
    if missing and change.will(f"Install {', '.join(missing)}"):
        quiet = {**with_own(environment), "DEBIAN_FRONTEND": "noninteractive", "LC_ALL": "C.UTF-8"}
        apt = ["apt-get", "--quiet", "--yes", f"-oDPkg::Lock::Timeout={LOCK_SECONDS}", "-oAPT::Cmd::Pattern-Only=true"]
        # The timeout does not cover the lists' lock. A broken source need not stop the installation.
        deadline = time.monotonic() + LOCK_SECONDS
        while "Could not get lock" in attempt([*apt, "update"], env=quiet).stderr and time.monotonic() < deadline:
            time.sleep(2)
        run([*apt, "install", "--no-install-recommends", "--no-remove", "--", *missing], env=quiet)


def add_uv(environment: dict[str, Any], change: Change) -> None:
    whole = UV_HOME / "installed"
    if (whole.exists() and UV.exists()) or not change.will(f"Install uv {UV_VERSION} in {UV_HOME}"):
        return
    erase(UV_HOME)
    run(["/usr/bin/python3", "-m", "venv", "--without-pip", UV_HOME])
    # pip runs from Debian's wheel, which is quicker than installing it first.
    pip = max(Path("/usr/share/python-wheels").glob("pip-*.whl")) / "pip"
    options = ["--disable-pip-version-check", "--no-cache-dir", "--only-binary=:all:", "--no-deps"]
    run([UV_HOME / "bin/python", pip, "install", *options, f"uv=={UV_VERSION}"], env=with_own(environment))
    store(whole, "")


def with_own(environment: dict[str, Any]) -> dict[str, str]:
    return {**os.environ, **{name: str(value) for name, value in environment.items()}}


if __name__ == "__main__":
    ARGUMENTS = {
        "record": {"type": "dict", "required": True},
        "server": {"required": True},
        "command": {},
        "secrets": {"type": "dict", "default": {}, "no_log": True},
        "install_environment": {"type": "dict", "default": {}, "no_log": True},
    }
    perform(AnsibleModule(ARGUMENTS, supports_check_mode=True), work)
