"""What listens on a server, as the kernel tells it."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

WAITING = {"tcp": "0A", "udp": "07"}


class Listener(NamedTuple):
    protocol: str
    port: int
    is_public: bool
    uid: int
    inode: str

    def program(self) -> str | None:
        """None for a socket of the kernel's own, such as WireGuard's."""
        for descriptor in Path("/proc").glob("[0-9]*/fd"):
            with suppress(OSError):
                if any(_target(link) == f"socket:[{self.inode}]" for link in descriptor.iterdir()):
                    return (descriptor.parent / "comm").read_text().strip()
        return None

    def describe(self) -> str:
        return f"{self.port}/{self.protocol} ({self.program() or 'the kernel'})"


def _target(link: Path) -> str | None:
    with suppress(OSError):
        return os.readlink(link)
    return None


def parse(protocol: str, table: str) -> list[Listener]:
    found = []
    for fields in (line.split() for line in table.splitlines()[1:]):
        if fields[3] == WAITING[protocol]:
            digits, port = fields[1].split(":")
            words = (int(digits[at : at + 8], 16) for at in range(0, len(digits), 8))
            address = ip_address(b"".join(word.to_bytes(4, sys.byteorder) for word in words))
            address = getattr(address, "ipv4_mapped", None) or address
            found.append(Listener(protocol, int(port, 16), not address.is_loopback, int(fields[7]), fields[9]))
    return found


def listeners() -> list[Listener]:
    tables = [Path("/proc/net", name) for name in ("tcp", "tcp6", "udp", "udp6")]
    return [found for path in tables if path.exists() for found in parse(path.name[:3], path.read_text())]
