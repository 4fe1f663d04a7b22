"""What a deployment's record asks of one server: its services, its ports, and who may reach them."""

from __future__ import annotations

from base64 import b64decode
from collections.abc import Callable, Mapping
from ipaddress import ip_address
from typing import Any

from ansible.errors import AnsibleFilterError

Record = Mapping[str, Any]
LOOPBACK = "127.0.0.1"
POSTGRESQL_PORT = 5432
SERVICES = {"database": ("DATABASE_URL", "postgresql"), "redis": ("REDIS_URL", "redis")}


def address_of(server: str, hostvars: Record) -> str:
    variables = hostvars[server]
    found = variables.get("private_address") or variables.get("ansible_facts", {}).get("default_ipv4", {}).get(
        "address"
    )
    try:
        return str(ip_address(str(found)))
    except ValueError:
        raise AnsibleFilterError(f"set private_address in the inventory to an IP address of {server}") from None


def application_servers(record: Record) -> list[str]:
    of_components = {server for component in record["components"] for server in component["servers"]}
    return sorted(of_components | set(record["servers"]))


def runs(record: Record | None, service: str, server: str) -> bool:
    return bool(record) and service in record and record[service]["server"] == server


def has_new_database(record: Record, previous: Record | None) -> bool:
    return bool(previous) and "database" in record and record["database"] != previous.get("database")


def service_urls(record: Record, server: str, hostvars: Record) -> dict[str, str]:
    """Each has the word PASSWORD for its password."""

    def place(service: str) -> str:
        address = LOOPBACK if runs(record, service, server) else address_of(record[service]["server"], hostvars)
        return f"[{address}]" if ":" in address else address

    urls = {}
    if "database" in record:
        name = record["database"]["name"]
        # To Node's pg, `require` means a certificate that it can verify, and Debian's is self-signed.
        mode = "no-verify" if record.get("source", {}).get("runtime") == "node" else "require"
        query = "" if runs(record, "database", server) else f"?sslmode={mode}"
        urls["DATABASE_URL"] = f"postgresql://{name}:PASSWORD@{place('database')}:{POSTGRESQL_PORT}/{name}{query}"
    if "redis" in record:
        urls["REDIS_URL"] = f"redis://default:PASSWORD@{place('redis')}:{record['redis']['port']}/0"
    return urls


def services_on(records: list[Record], server: str, hostvars: Record) -> dict[str, Any]:
    """The first record is the one to reach. Whatever any other could reach stays within its reach."""
    record = records[0]

    def addresses(servers: list[str]) -> list[str]:
        # An earlier record may name a server that has left the inventory.
        return sorted({address_of(other, hostvars) for other in servers if other != server and other in hostvars})

    clients = []
    if any(runs(each, service, server) for each in records for service in SERVICES):
        clients = addresses([other for each in records for other in application_servers(each)])
    ports = []
    for each in records:
        if runs(each, "web", server):
            public = (80, 443) if each["web"]["tls"] else (80,)
            ports += [{"port": port, "public": True, "program": "nginx"} for port in public]
        if runs(each, "database", server) and clients:
            ports.append({"port": POSTGRESQL_PORT, "clients": clients, "user": "postgres"})
        if runs(each, "redis", server):
            ports.append({"port": each["redis"]["port"], "clients": clients})
        for component in each["components"]:
            if "port" in component and server in component["servers"]:
                proxies = addresses([each["web"]["server"]] if "web" in each else [])
                ports.append({"port": component["port"], "clients": proxies, "user": f"app-{record['name']}"})
    is_client = server in application_servers(record)
    return {
        "database": runs(record, "database", server),
        "redis": runs(record, "redis", server),
        "passwords": [file for service, (_, file) in SERVICES.items() if runs(record, service, server)],
        "clients": clients,
        "address": address_of(server, hostvars) if clients else "",
        "ports": [port for at, port in enumerate(ports) if port not in ports[:at]],
        "is_client": is_client,
        "urls": service_urls(record, server, hostvars) if is_client else {},
    }


def service_variables(record: Record, server: str) -> list[str]:
    is_client = server in application_servers(record)
    return [variable for service, (variable, _) in SERVICES.items() if is_client and service in record]


def leaving_open(ports: list[Record], database_is_public: bool) -> list[Record]:
    """A PostgreSQL that the team had opened has clients that no record names."""
    theirs = POSTGRESQL_PORT if database_is_public else None
    return [{**port, "guarded": False} if port["port"] == theirs else port for port in ports]


def passwords_of(record: Record, hostvars: Record) -> dict[str, str]:
    """From what each service's server registered as `services_password_files`."""
    passwords = {}
    for service, (variable, file) in SERVICES.items():
        if service in record:
            for result in hostvars[record[service]["server"]].get("services_password_files", {}).get("results", []):
                if result["item"] == file and "content" in result:
                    passwords[variable] = b64decode(result["content"]).decode().strip()
    return passwords


def upstream_of(record: Record, hostvars: Record) -> dict[str, Any]:
    web = record["web"]
    for component in record["components"]:
        if component["name"] == web["component"]:
            servers = {
                server: LOOPBACK if server == web["server"] else address_of(server, hostvars)
                for server in component["servers"]
            }
            return {"servers": servers, "port": component["port"], "health": component.get("health")}
    raise AnsibleFilterError(f"web.component is {web['component']}, and the record has no such component")


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {
            "mnemose_has_new_database": has_new_database,
            "mnemose_leaving_open": leaving_open,
            "mnemose_passwords_of": passwords_of,
            "mnemose_runs": runs,
            "mnemose_service_variables": service_variables,
            "mnemose_services_on": services_on,
            "mnemose_upstream_of": upstream_of,
        }
