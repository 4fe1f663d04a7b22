"""Has Debian install its own updates every day."""

from __future__ import annotations

from pathlib import Path

from ansible.module_utils.mnemose_host import NOTICE, Host, run_module

SETTINGS = Path("/etc/apt/apt.conf.d/52mnemose-upgrades")
DAILY = 'APT::Periodic::Update-Package-Lists "1";\nAPT::Periodic::Unattended-Upgrade "1";\n'


def converge(host: Host) -> None:
    host.install("unattended-upgrades")
    host.write(SETTINGS, NOTICE + DAILY)
    host.start("apt-daily.timer")
    host.start("apt-daily-upgrade.timer")


if __name__ == "__main__":
    run_module(converge)
