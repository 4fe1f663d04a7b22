"""The passwords of a deployment's services, which are made and kept on each service's server."""

from __future__ import annotations

import secrets
from pathlib import Path

from ansible.module_utils.mnemose_host import Host, read, store

FOLDER = Path("/etc/mnemose/passwords")


def keep(host: Host, deployment: str, service: str) -> str:
    """In check mode, one that is yet to be made is thrown away."""
    path = FOLDER / f"{deployment}.{service}"
    password = read(path)
    if password is None:
        password = secrets.token_hex(32)
        if host.announce(f"generate a password in {path}"):
            FOLDER.mkdir(mode=0o700, parents=True, exist_ok=True)
            store(path, password, 0o600)
    return password.strip()


def forget(host: Host, deployment: str, service: str) -> None:
    path = FOLDER / f"{deployment}.{service}"
    if path.exists() and host.announce(f"remove {path}"):
        path.unlink()
