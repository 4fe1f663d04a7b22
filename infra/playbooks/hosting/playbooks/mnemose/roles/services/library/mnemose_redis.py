"""A deployment's own Redis: a process, a user, a folder and a password that it shares with no other."""

from __future__ import annotations

import hashlib
import shutil
from pathlib import Path

from ansible.module_utils.mnemose_host import NOTICE, Host, read, run_module, store
from ansible.module_utils.mnemose_passwords import forget, keep

SETTINGS = Path("/etc/mnemose/redis")
DATA = Path("/var/lib/private/mnemose-redis")


def unit_text(deployment: str) -> str:
    return f"""[Unit]
Description=Redis for {deployment}
Wants=network-online.target
After=network-online.target

[Service]
Type=notify
ExecStart=/usr/bin/redis-server {SETTINGS}/{deployment}.conf --supervised systemd
DynamicUser=yes
StateDirectory=mnemose-redis/{deployment}
StateDirectoryMode=0700
PrivateDevices=yes
ProtectHome=yes
LimitNOFILE=65535
Restart=always
RestartSec=2
TimeoutSec=10min

[Install]
WantedBy=multi-user.target
"""


def settings_text(deployment: str, port: int, address: str | None) -> str:
    return f"""{NOTICE}bind {f"127.0.0.1 {address}" if address else "127.0.0.1"}
port {port}
dir /var/lib/mnemose-redis/{deployment}
appendonly yes
aclfile {SETTINGS}/{deployment}.acl
"""


def present(host: Host, deployment: str, unit: str, port: int, address: str | None) -> None:
    # The package's own instance has no password, so any application on the server could use it.
    if not host.has_package("redis-server") and host.announce("mask redis-server.service"):
        host.run("systemctl", "mask", "redis-server.service")
    host.install("redis-server")

    digest = hashlib.sha256(keep(host, deployment, "redis").encode()).hexdigest()
    users, users_path = f"user default on #{digest} ~* &* +@all\n", SETTINGS / f"{deployment}.acl"
    is_stale = read(users_path) != users
    if is_stale and host.announce(f"write the password's digest to {users_path}"):
        store(users_path, users)
    is_stale |= host.write(SETTINGS / f"{deployment}.conf", settings_text(deployment, port, address))
    is_stale |= host.write_unit(unit, unit_text(deployment))
    if not host.start(unit) and is_stale and host.announce(f"restart {unit}"):
        host.run("systemctl", "restart", unit)


def converge(host: Host, deployment: str, state: str, port: int, address: str | None) -> None:
    unit = f"mnemose-redis-{deployment}.service"
    if state == "present":
        present(host, deployment, unit, port, address)
        return
    host.remove_unit(unit)
    host.write(SETTINGS / f"{deployment}.conf", None)
    users_path, data = SETTINGS / f"{deployment}.acl", DATA / deployment
    if users_path.exists() and host.announce(f"remove {users_path}"):
        users_path.unlink()
    if state == "retired":
        return
    forget(host, deployment, "redis")
    if data.exists() and host.announce(f"remove {data}"):
        shutil.rmtree(data)
        Path("/var/lib/mnemose-redis", deployment).unlink(missing_ok=True)


if __name__ == "__main__":
    run_module(
        converge,
        deployment={"required": True},
        # One that is retired keeps its data and its password.
        state={"choices": ["present", "retired", "absent"], "default": "present"},
        port={"type": "int"},
        address={},
    )
