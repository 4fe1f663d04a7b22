"""The SSH session that a module runs in, which is the executor's way in."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from ansible.module_utils.mnemose_host import HostError


class Session(NamedTuple):
    user: str
    # The client's address and port, and the server's.
    connection: str

    @property
    def server_port(self) -> int:
        return int(self.connection.split()[3])


def current() -> Session:
    """sudo clears the environment, so it is read from the outermost process that has it."""
    process, found = "self", None
    while process != "0":
        entries = Path("/proc", process, "environ").read_text(errors="replace").split("\0")
        variables = dict(entry.split("=", 1) for entry in entries if "=" in entry)
        if "SSH_CONNECTION" in variables and "USER" in variables:
            found = Session(variables["USER"], variables["SSH_CONNECTION"])
        elif found:
            break
        process = re.findall(r"\nPPid:\s+(\d+)", Path("/proc", process, "status").read_text())[0]
    if found is None:
        raise HostError("the baseline runs only over SSH, since it must see that SSH still works")
    return found
