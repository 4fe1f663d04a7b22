"""The text of units and environment files, in which whatever the user wrote stays text."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .application_change import Refusal
from .application_layout import Layout

LOOPBACK = "127.0.0.1"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
HARDENING = [
    "NoNewPrivileges=yes",
    "CapabilityBoundingSet=",
    "ProtectSystem=strict",
    "ProtectHome=yes",
    "PrivateTmp=yes",
    "PrivateDevices=yes",
    "ProtectProc=invisible",
    "ProtectClock=yes",
    "ProtectControlGroups=yes",
    "ProtectKernelLogs=yes",
    "ProtectKernelModules=yes",
    "ProtectKernelTunables=yes",
    "RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK",
    "RestrictNamespaces=yes",
    "RestrictRealtime=yes",
    "RestrictSUIDSGID=yes",
    "LockPersonality=yes",
    "UMask=0027",
]


def environment_file(values: Mapping[str, str]) -> str:
    lines = []
    for name, value in sorted(values.items()):
        if any(_is_unfit(ord(letter)) for letter in value):
            raise Refusal(f"{name} holds a NUL or a Unicode noncharacter, which systemd cannot pass; encode it")
        escaped = re.sub(r'([\\"$`])', r"\\\1", value)
        lines.append(f'{name}="{escaped}"\n')
    return "".join(lines)


def _is_unfit(point: int) -> bool:
    return point == 0 or 0xFDD0 <= point <= 0xFDEF or point & 0xFFFE == 0xFFFE


def quoted(word: str) -> str:
    """For `systemd-run`, to which `%` is text. A unit file needs it doubled."""
    return '"' + re.sub(r'[\x00-\x1f\x7f\\"]', lambda found: f"\\x{ord(found[0]):02x}", word) + '"'


def command_line(layout: Layout, folder: Path, command: Sequence[str]) -> list[str]:
    """systemd would look for the program on a PATH of its own, and would fill in each `$`."""
    path = f"{folder}/.venv/bin:{folder}/node_modules/.bin:{layout.record['env'].get('PATH', SYSTEM_PATH)}"
    return [word.replace("$", "$$") for word in ["/usr/bin/env", f"PATH={path}", *command]]


def confinement(layout: Layout, folder: Path, writable: Path) -> list[str]:
    place = [f"WorkingDirectory={folder}", f"ReadWritePaths={writable}", "Environment=HOME=/tmp"]
    return [f"User={layout.user}", f"Group={layout.user}", *place, *HARDENING]


def application_settings(layout: Layout, folder: Path) -> list[str]:
    """What components and migrations share."""
    return [
        *confinement(layout, folder, layout.storage),
        f"Environment=STORAGE_DIR={layout.storage} PYTHONUNBUFFERED=1 NODE_ENV=production",
        f"EnvironmentFile=-{layout.services_env}",
        f"EnvironmentFile={layout.app_env}",
    ]


def host_of(layout: Layout, component: str, address: str | None) -> str:
    if not layout.answers_web(component) or layout.record["web"]["server"] == layout.server:
        return LOOPBACK
    if not address:
        raise Refusal(f"nginx cannot reach {layout.server}; set `private_address` for it in the inventory")
    return address


def component_unit(layout: Layout, component: Mapping[str, Any], address: str | None) -> str:
    given = {"HOST": host_of(layout, component["name"], address)}
    if "port" in component:
        given["PORT"] = str(component["port"])
    command = [
        re.sub(r"\$\{(HOST|PORT)\}", lambda found: given.get(found[1], found[0]), word) for word in component["command"]
    ]
    lines = [
        "[Unit]",
        f"Description={layout.name}: {component['name']}",
        "Wants=network-online.target",
        "After=network-online.target postgresql.service",
        "StartLimitIntervalSec=0",
        "",
        "[Service]",
        "Type=exec",
        "ExecStart=" + " ".join(map(quoted, command_line(layout, layout.current, command))).replace("%", "%%"),
        *(f"Environment={name}={value}" for name, value in given.items()),
        f"EnvironmentFile={layout.release_env}",
        *application_settings(layout, layout.current),
        f"SyslogIdentifier={layout.user}.{component['name']}",
        "Restart=always",
        "RestartSec=2",
        "TimeoutStopSec=30",
        "",
        "[Install]",
        "WantedBy=multi-user.target",
    ]
    return "\n".join(lines) + "\n"


def endpoint(unit: str) -> tuple[str, int] | None:
    """Where a unit that `component_unit` wrote listens."""
    given = dict(re.findall(r"^Environment=(HOST|PORT)=(.+)$", unit, re.MULTILINE))
    return (given["HOST"], int(given["PORT"])) if "PORT" in given else None
