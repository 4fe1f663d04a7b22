"""Closes a server to passwords and to every port that is not named, in a way that undoes itself if it locks us out."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ansible.module_utils import mnemose_nftables as firewall
from ansible.module_utils import mnemose_session as session
from ansible.module_utils import mnemose_undo as undo
from ansible.module_utils.mnemose_host import NOTICE, Host, HostError, read, run_module
from ansible.module_utils.mnemose_listeners import Listener, listeners

SSHD = "/usr/sbin/sshd"
# sshd takes the first value that it reads.
SSHD_SETTINGS = Path("/etc/ssh/sshd_config.d/00-mnemose.conf")
RULES = firewall.RULES / "baseline.nft"
NO_ROOT_PASSWORD = "PermitRootLogin prohibit-password\n"


def port_rule(entry: object) -> str:
    parts = re.fullmatch(r"(\d+)(?:-(\d+))?(?:/(tcp|udp))?", str(entry))
    if not parts or not 0 < int(parts[1]) <= int(parts[2] or parts[1]) < 65536:
        raise HostError(f"a port is written like 443, 51820/udp or 6000-6010/tcp, and not {entry!r}")
    return f"{parts[3] or 'tcp'} dport {parts[1]}{f'-{parts[2]}' if parts[2] else ''}"


def render(ports: list[object]) -> str:
    accepted = [
        # ICMP and ICMPv6 by number, since a minimal server has no /etc/protocols.
        "meta l4proto { 1, 58 }",
        "udp sport 67 udp dport 68",
        "udp sport 547 udp dport 546",
        *dict.fromkeys(map(port_rule, ports)),
    ]
    return NOTICE + "".join(firewall.rule("baseline", f"{match} accept") for match in accepted) + firewall.DROP_THE_REST


def sshd_settings(host: Host, us: session.Session) -> list[list[str]]:
    """Those that apply to the executor, with any Match block."""
    client, _, server, port = us.connection.split()
    case = f"user={us.user},host={client},addr={client},laddr={server},lport={port}"
    return [line.split(None, 1) for line in host.run(SSHD, "-T", "-C", case).splitlines()]


def ssh_ports(settings: list[list[str]], us: session.Session, public: list[Listener]) -> list[int]:
    configured = {int(line[1].split()[0].rpartition(":")[2]) for line in settings if line[0] == "listenaddress"}
    open_now = {found.port for found in public if found.protocol == "tcp" and found.program() == "sshd"}
    return sorted({us.server_port} | configured | open_now)


def refuse_to_cut_off(host: Host, public: list[Listener], rules: str, closed: list[object]) -> None:
    settled = firewall.ports_in(rules + " ".join(map(port_rule, closed)))
    for path in firewall.RULES.glob("app-*.nft"):
        settled |= firewall.ports_in(read(path))
    before = firewall.ports_in(read(RULES)) if RULES.exists() else None
    lowest, highest = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
    cut = set()
    for found in public:
        place = (found.protocol, found.port)
        if place in settled or (before is not None and place not in before):
            continue
        # A program that only asks, as for the time, has such a socket too, and still gets its answers.
        if found.protocol == "udp" and lowest <= found.port <= highest and found.program():
            host.announce(f"close {found.describe()} to all but answers")
        else:
            cut.add(found.describe())
    if cut:
        raise HostError(
            f"the firewall would cut off {', '.join(sorted(cut))}; "
            "list each port in baseline_open_ports or in baseline_closed_ports"
        )


def allows_passwords(settings: list[list[str]]) -> bool:
    names = ("passwordauthentication", "kbdinteractiveauthentication", "permitrootlogin")
    return any([name, "yes"] in settings for name in names)


def harden(host: Host, open_ports: list[object], closed_ports: list[object], undo_seconds: int) -> dict[str, Any]:
    us = session.current()
    undo.undo_now(host)
    settings = sshd_settings(host, us)
    public = [found for found in listeners() if found.is_public]
    rules = render([*ssh_ports(settings, us, public), *open_ports])
    refuse_to_cut_off(host, public, rules, closed_ports)
    text = f"{NOTICE}PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
    # Said only where it tightens, since it would also override a `no`.
    if ["permitrootlogin", "yes"] in settings or NO_ROOT_PASSWORD in (read(SSHD_SETTINGS) or ""):
        text += NO_ROOT_PASSWORD

    firewall.prepare(host)
    is_as_wanted = (read(SSHD_SETTINGS), read(RULES)) == (text, rules) and firewall.is_loaded(host, RULES)
    if is_as_wanted and not allows_passwords(settings):
        return {"awaits_confirmation": False}
    if host.announce(f"undo what follows after {undo_seconds} s, unless a new connection succeeds"):
        undo.arm(host, [SSHD_SETTINGS, RULES], us.connection, undo_seconds)
    try:
        if host.write(SSHD_SETTINGS, text) | allows_passwords(settings) and host.acts:
            if allows_passwords(sshd_settings(host, us)):
                raise HostError(
                    f"sshd would still take passwords: it must read {SSHD_SETTINGS} before any other setting"
                )
            host.run("systemctl", "try-reload-or-restart", "ssh.service")
        firewall.set_rules(host, RULES, rules)
    except HostError:
        undo.undo_now(host)
        raise
    return {"awaits_confirmation": host.acts}


def converge(host: Host, state: str, **given: Any) -> dict[str, Any] | None:
    if state == "hardened":
        return harden(host, **given)
    if host.acts:
        undo.call_off(host, session.current().connection)
    return None


if __name__ == "__main__":
    run_module(
        converge,
        state={"choices": ["hardened", "confirmed"], "default": "hardened"},
        open_ports={"type": "list", "elements": "raw", "default": []},
        closed_ports={"type": "list", "elements": "raw", "default": []},
        undo_seconds={"type": "int", "default": 120},
    )
