"""Opens a deployment's ports on this server to the servers that need them, and closes them to all others."""

from __future__ import annotations

import pwd
from ipaddress import ip_address
from typing import Any

from ansible.module_utils.mnemose_host import NOTICE, Host, HostError, read, run_module
from ansible.module_utils.mnemose_listeners import listeners
from ansible.module_utils.mnemose_nftables import RULES, ports_in, prepare, rule, set_rules


def render(ports: list[dict[str, Any]]) -> str:
    rules = []
    for entry in ports:
        port = f"tcp dport {int(entry['port'])}"
        if entry.get("public"):
            rules.append(rule("allowed", f"{port} accept"))
            continue
        for client in map(ip_address, entry["clients"]):
            rules.append(rule("allowed", f"{'ip6' if client.version == 6 else 'ip'} saddr {client} {port} accept"))
        if entry.get("guarded", True):
            rules.append(rule("guarded", f"{port} reject with tcp reset"))
    return NOTICE + "".join(rules)


def refuse_taken(ports: list[dict[str, Any]], known: set[tuple[str, int]]) -> None:
    """A rule for a port that something else listens on would cut that off, or lay it open."""
    uids = {user.pw_name: user.pw_uid for user in pwd.getpwall()}
    for entry in ports:
        place = ("tcp", int(entry["port"]))
        for listener in listeners():
            if (listener.protocol, listener.port) != place or place in known:
                continue
            if listener.uid != uids.get(entry.get("user")) and listener.program() != entry.get("program", ""):
                raise HostError(f"the port {listener.describe()} is taken; free it, or change the record")


def converge(host: Host, deployment: str, ports: list[dict[str, Any]]) -> None:
    path = RULES / f"app-{deployment}.nft"
    if ports:
        refuse_taken(ports, ports_in(read(path)))
        prepare(host)
        set_rules(host, path, render(ports))
    elif path.exists():
        set_rules(host, path, None)


if __name__ == "__main__":
    run_module(converge, deployment={"required": True}, ports={"type": "list", "elements": "dict", "default": []})
