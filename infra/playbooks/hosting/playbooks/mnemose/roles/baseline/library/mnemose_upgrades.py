"""Has Debian install its own updates every day."""

from __future__ import annotations

from pathlib import Path

from ansible.module_utils.mnemose_host import NOTICE, Host, run_module

SETTINGS = Path("/etc/apt/apt.conf.d/52mnemose-upgrades")
DAILY = 'APT::Periodic::Update-Package-Lists "1";\nAPT::Periodic::Unattended-Upgrade "1";\n'


def converge(host: Host) -> None:
    host.install("unattended-upgrades")
    host.write(SETTINGS, NOTICE + DAILY)
    for job in ("apt-daily", "apt-daily-upgrade"):
        # Some images mask them.
        for unit in (f"{job}.service", f"{job}.timer"):
            if host.boot_state(unit) == "masked" and host.announce(f"unmask {unit}"):
                host.run("systemctl", "unmask", unit)
        host.start(f"{job}.timer")


if __name__ == "__main__":
    run_module(converge)
