"""People's accounts, SSH keys and sudo. Nothing is ever taken from the user that the executor signs in as."""

from __future__ import annotations

import os
import pwd
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ansible.module_utils import mnemose_session as session
from ansible.module_utils.mnemose_host import NOTICE, Host, HostError, read, run_module, split_block, with_block

BLOCK = "mnemose"
SUDOERS = Path("/etc/sudoers.d/mnemose")
# Whoever is in it and no longer in the variable loses the keys that we gave.
KNOWN = Path("/etc/mnemose/users")


@contextmanager
def acting_as(account: pwd.struct_passwd) -> Iterator[None]:
    """A home is its user's to fill with links, so root does not write there."""
    os.setegid(account.pw_gid)
    os.seteuid(account.pw_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)


def check(host: Host, user: dict[str, Any]) -> None:
    if not re.fullmatch(r"[a-z_][a-z0-9_.-]{0,31}", user["name"]):
        raise HostError(f"{user['name']!r} is not a name for a user")
    for number, key in enumerate(user["ssh_keys"], 1):
        if "\n" in key or host.attempt("ssh-keygen", "-l", "-f", "-", data=key)[0] != 0:
            raise HostError(f"key {number} of {user['name']} is not one line of a .pub file")


def check_executor(user: dict[str, Any]) -> None:
    """sshd obeys the first line that has a key, and ours go first."""
    for number, key in enumerate(user["ssh_keys"], 1):
        if not key.startswith(("ssh-", "ecdsa-", "sk-")):
            raise HostError(f"key {number} of {user['name']} has options, which could lock the executor out")


def set_keys(host: Host, name: str, keys: list[str], only_adds: bool) -> None:
    try:
        account = pwd.getpwnam(name)
    except KeyError:
        if keys:
            host.announce("\n".join([f"let {name} sign in with", *keys]))
        return
    path = Path(account.pw_dir, ".ssh/authorized_keys")
    with acting_as(account):
        text = read(path) or ""
        kept = split_block(text, BLOCK)[0] if only_adds else []
        wanted = with_block(text, BLOCK, list(dict.fromkeys(kept + keys)))
        if wanted != text:
            if host.acts:
                path.parent.mkdir(mode=0o700, exist_ok=True)
            host.write(path, wanted, 0o600)


def set_sudoers(host: Host, names: list[str], executor: str) -> None:
    def grant(name: str) -> str:
        return f'"{name}" ALL=(ALL:ALL) NOPASSWD: ALL\n'

    if f"\n{grant(executor)}" in (read(SUDOERS) or ""):
        names = [*names, executor]
    text = NOTICE + "".join(map(grant, sorted(set(names)))) if names else None
    if text:
        host.install("sudo")
        if host.acts:
            host.run("/usr/sbin/visudo", "--check", "--file=-", data=text)
    host.write(SUDOERS, text, 0o440)


def converge(host: Host, users: list[dict[str, Any]]) -> None:
    executor, names = session.current().user, [user["name"] for user in users]
    for user in users:
        user["ssh_keys"] = [key.strip() for key in user["ssh_keys"]]
        check(host, user)
        if user["name"] == executor:
            check_executor(user)
        if names.count(user["name"]) > 1:
            raise HostError(f"baseline_users has {user['name']} twice")
    for name in set((read(KNOWN) or "").split()) - {*names, executor}:
        set_keys(host, name, [], only_adds=False)
    remembered = {*names} | ({executor} & set((read(KNOWN) or "").split()))
    host.write(KNOWN, "".join(f"{name}\n" for name in sorted(remembered)) or None)
    for user in users:
        name = user["name"]
        if host.attempt("id", name)[0] != 0 and host.announce(f"add the user {name}"):
            # No password matches `*`, and unlike `!` it does not make sshd take the account for locked.
            host.run("/usr/sbin/useradd", "--create-home", "--shell=/bin/bash", "--password=*", name)
        set_keys(host, name, user["ssh_keys"], only_adds=name == executor)
    set_sudoers(host, [user["name"] for user in users if user["sudo"]], executor)


if __name__ == "__main__":
    USER = {
        "name": {"required": True},
        "ssh_keys": {"type": "list", "elements": "str", "default": [], "no_log": False},
        "sudo": {"type": "bool", "default": False},
    }
    run_module(converge, users={"type": "list", "elements": "dict", "options": USER, "default": []})
