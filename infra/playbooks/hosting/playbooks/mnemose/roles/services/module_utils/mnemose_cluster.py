"""Debian's PostgreSQL cluster on port 5432, and who may reach it."""

from __future__ import annotations

import json
import re
from ipaddress import ip_network
from pathlib import Path
from typing import Any

from ansible.module_utils.mnemose_host import NOTICE, Host, HostError, read, split_block, with_block

PORT = 5432
HELD = ("postgresql.service", "postgresql@.service")
LOOPBACK = {"localhost", "127.0.0.1", "::1"}
# Without it, PostgreSQL may start before the address exists, and then listens on loopback alone.
AFTER_NETWORK = "[Unit]\nWants=network-online.target\nAfter=network-online.target\n"


def access_rules(name: str, clients: list[str]) -> list[str]:
    """The role reaches its own database and no other. Quotes keep a name such as `all` from being a keyword."""
    pair = f'"{name}" "{name}"'
    return [
        f"host {pair} 127.0.0.1/32 scram-sha-256",
        *(f"hostssl {pair} {ip_network(client)} scram-sha-256" for client in clients),
        f'host all "{name}" all reject',
    ]


def lines_of_ours(access: str) -> list[str]:
    blocks = re.findall(r"^# BEGIN (mnemose:\S+)", access, re.MULTILINE)
    return [line for block in blocks for line in split_block(access, block)[0]]


class Cluster:
    def __init__(self, host: Host, version: str, name: str) -> None:
        self.host = host
        self.unit = f"postgresql@{version}-{name}.service"
        self.access = Path("/etc/postgresql", version, name, "pg_hba.conf")
        self.settings = self.access.with_name("conf.d") / "mnemose.conf"

    @classmethod
    def find(cls, host: Host) -> Cluster | None:
        if not Path("/usr/bin/pg_lsclusters").exists():
            return None
        rows = [line.split() for line in host.run("pg_lsclusters", "--no-header").splitlines()]
        for version, name, port, *_ in rows:
            if port == str(PORT):
                return cls(host, version, name)
        if rows:
            raise HostError(f"PostgreSQL is installed, but none of its clusters has the port {PORT}")
        return None

    def is_up(self) -> bool:
        return self.host.attempt("pg_isready", "--quiet", f"--port={PORT}")[0] == 0

    def execute(self, statements: str) -> str:
        psql = ["psql", "--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1"]
        return self.host.run("runuser", "--user=postgres", "--", *psql, f"--port={PORT}", data=statements)

    def row(self, query: str) -> dict[str, Any] | None:
        return json.loads(self.execute(f"SELECT to_json(found) FROM ({query}) found").strip() or "null")

    def addresses_of_others(self) -> set[str]:
        """Where it listens, beyond loopback, by a setting that is not ours."""
        found = self.row("SELECT setting, sourcefile FROM pg_settings WHERE name = 'listen_addresses'")
        if not found or found["sourcefile"] == str(self.settings):
            return set()
        return {address.strip() for address in found["setting"].split(",")} - LOOPBACK - {""}

    def admit(self, block: str, rules: list[str]) -> bool:
        """Each deployment has a block in pg_hba.conf. Says whether any of them admits another server."""
        access = with_block(read(self.access) or "", block, rules)
        if self.host.write(self.access, access) and self.host.acts and self.is_up():
            self.execute("SELECT pg_reload_conf()")
        return any(line.startswith("hostssl") for line in lines_of_ours(access))

    def listen(self, address: str | None, is_needed: bool) -> None:
        """With no address, it keeps the one that another deployment needs."""
        text = f"{NOTICE}listen_addresses = 'localhost,{address}'\n" if address else read(self.settings)
        text = text if is_needed else None
        self.host.write_unit(f"{self.unit}.d/mnemose.conf", text and AFTER_NETWORK)
        self.host.write(self.settings, text)
        wanted = text.split("'")[1] if text else "localhost"

        def has_taken() -> bool:
            running = {part.strip() for part in self.execute("SHOW listen_addresses").split(",")}
            return running - LOOPBACK - {""} == set(wanted.split(",")) - LOOPBACK

        restart = f"restart PostgreSQL, for every database on this server, to listen on {wanted}"
        if self.is_up() and not has_taken() and self.host.announce(restart):
            self.host.run("systemctl", "restart", self.unit)
            if not has_taken():
                raise HostError(f"another setting of listen_addresses overrides {self.settings}; remove it")
