"""Our nftables table. The baseline and each deployment add a file of rules to it.

They share one table because a packet that one table accepts is still dropped by another.
"""

from __future__ import annotations

import re
from pathlib import Path

from ansible.module_utils.mnemose_host import NOTICE, Host, read

TABLE = Path("/etc/mnemose/firewall.nft")
RULES = Path("/etc/mnemose/firewall.d")
UNIT = "mnemose-firewall.service"
NFT = "/usr/sbin/nft"
DROP_THE_REST = "add chain inet mnemose input { type filter hook input priority filter; policy drop; }\n"

TABLE_TEXT = f"""{NOTICE}table inet mnemose
delete table inet mnemose
table inet mnemose {{
  chain allowed {{
  }}
  chain guarded {{
  }}
  chain baseline {{
  }}
  chain input {{
    type filter hook input priority filter; policy accept;
    iif lo accept
    ct state established,related accept
    jump allowed
    jump guarded
    jump baseline
  }}
}}
include "{RULES}/*.nft"
"""

UNIT_TEXT = f"""[Unit]
Description=Mnemose's firewall
DefaultDependencies=no
Wants=network-pre.target
Before=network-pre.target
After=local-fs.target nftables.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart={NFT} --file {TABLE}
ExecReload={NFT} --file {TABLE}

[Install]
WantedBy=sysinit.target
"""

# Debian's nftables.service flushes every table as it starts, reloads and stops.
AFTER_FLUSH = "[Service]\n" + "".join(
    f"{step}=-{NFT} --file {TABLE}\n" for step in ("ExecStartPost", "ExecReload", "ExecStopPost")
)


def rule(chain: str, text: str) -> str:
    return f"add rule inet mnemose {chain} {text}\n"


def ports_in(rules: str | None) -> set[tuple[str, int]]:
    found = re.findall(r"(tcp|udp) dport (\d+)(?:-(\d+))?", rules or "")
    return {(kind, port) for kind, low, high in found for port in range(int(low), int(high or low) + 1)}


def prepare(host: Host) -> None:
    """With no rules, the table lets everything through."""
    host.install("nftables")
    if host.acts:
        RULES.mkdir(parents=True, exist_ok=True)
    host.write(TABLE, TABLE_TEXT)
    host.write_unit(UNIT, UNIT_TEXT)
    host.write_unit("nftables.service.d/mnemose.conf", AFTER_FLUSH)
    host.start(UNIT)


def is_loaded(host: Host, path: Path) -> bool:
    """Whether the kernel has the ports and the policy that the file names."""
    if not Path(NFT).exists():
        return False
    status, loaded, _ = host.attempt(NFT, "--numeric", "list", "table", "inet", "mnemose")
    rules = read(path) or ""
    has_policy = "policy drop" in loaded or DROP_THE_REST not in rules
    return status == 0 and has_policy and ports_in(rules) <= ports_in(loaded)


def set_rules(host: Host, path: Path, rules: str | None) -> None:
    """The kernel takes the whole table or none of it."""
    with host.restoring(path):
        is_due = host.write(path, rules) or (not is_loaded(host, path) and host.announce("load the firewall"))
        if is_due and host.acts:
            host.run(NFT, "--file", TABLE)
