"""A timer that puts sshd's settings and the firewall back unless it is called off. It outlives a reboot."""

from __future__ import annotations

import shutil
from pathlib import Path

from ansible.module_utils.mnemose_host import NOTICE, UNITS, Host, HostError, read, store
from ansible.module_utils.mnemose_nftables import NFT, TABLE

PENDING = Path("/var/lib/mnemose-undo")
SCRIPT = PENDING / "undo.sh"
# The timer and `call_off` each begin by taking this file away, so only one of them goes on.
CLAIM = PENDING / "connection"
SERVICE, TIMER = "mnemose-undo.service", "mnemose-undo.timer"


def arm(host: Host, paths: list[Path], connection: str, seconds: int) -> None:
    PENDING.mkdir(mode=0o700, exist_ok=True)
    steps = [f"rm {CLAIM} || exit 0"]
    for path in paths:
        store(PENDING / path.name, read(path))
        steps.append(f"cp {PENDING / path.name} {path}" if path.exists() else f"rm -f {path}")
    steps += [f"{NFT} --file {TABLE}", "systemctl try-reload-or-restart ssh.service"]
    store(SCRIPT, "\n".join([*steps, f"systemctl disable --now {TIMER}", ""]))
    store(CLAIM, connection)
    about = f"{NOTICE}[Unit]\nDescription=Undo a change to sshd and the firewall that was not confirmed\n\n"
    store(UNITS / SERVICE, f"{about}[Service]\nType=oneshot\nExecStart=/bin/sh {SCRIPT}\n")
    store(
        UNITS / TIMER,
        f"{about}[Timer]\nOnActiveSec={seconds}\nAccuracySec=1\n\n[Install]\nWantedBy=timers.target\n",
    )
    host.run("systemctl", "enable", TIMER)
    host.run("systemctl", "restart", TIMER)


def undo_now(host: Host) -> None:
    if CLAIM.exists() and host.announce("undo the change to sshd and the firewall that was not confirmed"):
        host.attempt("/bin/sh", SCRIPT)


def call_off(host: Host, connection: str) -> None:
    if read(CLAIM) == connection:
        raise HostError("this is the connection that made the change, so it proves nothing; the timer will undo it")
    try:
        CLAIM.unlink()
    except FileNotFoundError:
        raise HostError("no new connection came in time, and sshd and the firewall are as they were") from None
    host.run("systemctl", "disable", "--now", "--no-reload", TIMER)
    shutil.rmtree(PENDING)
