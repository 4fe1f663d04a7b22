"""A deployment's database and its role. Both carry the comment `mnemose:ID`, and no others are touched."""

from __future__ import annotations

import hashlib
import hmac
import re
import secrets
from base64 import b64decode, b64encode
from typing import Any

from ansible.module_utils.mnemose_cluster import HELD, Cluster, access_rules
from ansible.module_utils.mnemose_host import Host, HostError, run_module
from ansible.module_utils.mnemose_passwords import forget, keep


def verifier(password: str, salt: bytes, rounds: int = 4096) -> str:
    """What PostgreSQL stores (RFC 5803), so that no statement or log holds the password."""
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, rounds)
    stored = hashlib.sha256(hmac.digest(salted, b"Client Key", "sha256")).digest()
    parts = [b64encode(part).decode() for part in (salt, stored, hmac.digest(salted, b"Server Key", "sha256"))]
    return f"SCRAM-SHA-256${rounds}:{parts[0]}${parts[1]}:{parts[2]}"


def verifies(stored: str | None, password: str) -> bool:
    parts = re.match(r"SCRAM-SHA-256\$(\d+):([^$]+)\$", stored or "")
    return parts is not None and stored == verifier(password, b64decode(parts[2]), int(parts[1]))


def look_up(cluster: Cluster, name: str) -> dict[str, Any]:
    return cluster.row(f"""SELECT current_setting('ssl') = 'on' AS has_tls,
        (SELECT json_build_object('mark', shobj_description(oid, 'pg_authid'), 'password', rolpassword)
            FROM pg_authid WHERE rolname = '{name}') AS role,
        (SELECT json_build_object('mark', shobj_description(oid, 'pg_database'),
                'is_open', has_database_privilege('public', oid, 'CONNECT'))
            FROM pg_database WHERE datname = '{name}') AS database""")


def refuse_unless_ours(found: dict[str, Any], name: str, mark: str) -> None:
    for kind in ("database", "role"):
        if found[kind] and found[kind]["mark"] != mark:
            raise HostError(
                f"the {kind} {name} exists and is not this deployment's, as it lacks the comment {mark}; "
                "give the record another `database.name`"
            )


def create(host: Host, cluster: Cluster, found: dict[str, Any], deployment: str, name: str) -> None:
    mark = f"mnemose:{deployment}"
    password = keep(host, deployment, "postgresql")
    login = f"LOGIN PASSWORD '{verifier(password, secrets.token_bytes(16))}'"
    if not found["role"]:
        if host.announce(f"create the role {name}"):
            cluster.execute(f"""BEGIN; CREATE ROLE "{name}" {login}; COMMENT ON ROLE "{name}" IS '{mark}'; COMMIT""")
    elif not verifies(found["role"]["password"], password) and host.announce(f"set the password of {name}"):
        cluster.execute(f'ALTER ROLE "{name}" {login}')

    close = f'REVOKE ALL ON DATABASE "{name}" FROM PUBLIC'
    if not found["database"]:
        # CREATE DATABASE takes no transaction, so it gets its name only together with its mark.
        if host.announce(f"create the database {name}"):
            cluster.execute(f"""DROP DATABASE IF EXISTS "{name} (new)";
                CREATE DATABASE "{name} (new)" OWNER "{name}" TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C.UTF-8';
                BEGIN; ALTER DATABASE "{name} (new)" RENAME TO "{name}";
                COMMENT ON DATABASE "{name}" IS '{mark}'; {close}; COMMIT""")
    elif found["database"]["is_open"] and host.announce(f"close the database {name} to other roles"):
        cluster.execute(close)


def present(host: Host, deployment: str, name: str, address: str | None, clients: list[str]) -> dict[str, Any]:
    mark, rules = f"mnemose:{deployment}", access_rules(name, clients)
    cluster = Cluster.find(host)
    if cluster is None:
        host.install("postgresql", holding=HELD)
        if not host.acts:
            host.announce("\n".join([f"create the role and the database {name}, with in pg_hba.conf:", *rules]))
            return {"is_public": False}
        cluster = Cluster.find(host)
        if cluster is None:
            raise HostError("PostgreSQL is installed and has no cluster; make one with pg_createcluster")
        cluster.listen(address, cluster.admit(mark, rules))
    if not cluster.is_up():
        if not host.announce(f"start {cluster.unit}"):
            return {"is_public": False}
        host.run("systemctl", "unmask", "--runtime", *HELD)
        host.run("systemctl", "enable", "--now", "postgresql.service")
        host.run("systemctl", "start", cluster.unit)

    found, theirs = look_up(cluster, name), cluster.addresses_of_others()
    refuse_unless_ours(found, name, mark)
    if clients and not found["has_tls"]:
        raise HostError("other servers reach PostgreSQL only by TLS; set `ssl = on` in its postgresql.conf")
    if address and theirs and not theirs & {"*", "::" if ":" in address else "0.0.0.0", address}:
        raise HostError(f"PostgreSQL's listen_addresses is a setting of yours; add {address} to it")
    has_clients = cluster.admit(mark, rules)
    if not theirs:
        cluster.listen(address, has_clients)
    create(host, cluster, found, deployment, name)
    return {"is_public": bool(theirs)}


def absent(host: Host, deployment: str, name: str) -> None:
    mark = f"mnemose:{deployment}"
    cluster = Cluster.find(host)
    if cluster:
        found, theirs = look_up(cluster, name), cluster.addresses_of_others()
        ours = [kind for kind in ("database", "role") if found[kind] and found[kind]["mark"] == mark]
        if "database" in ours and host.announce(f"drop the database {name}"):
            cluster.execute(f'DROP DATABASE "{name}" WITH (FORCE)')
        if "role" in ours and host.announce(f"drop the role {name}"):
            cluster.execute(f'DROP DATABASE IF EXISTS "{name} (new)"; DROP ROLE "{name}"')
        has_clients = cluster.admit(mark, [])
        if not theirs:
            cluster.listen(None, has_clients)
    forget(host, deployment, "postgresql")


def converge(
    host: Host, deployment: str, name: str, state: str, address: str | None, clients: list[str]
) -> dict[str, Any] | None:
    if not re.fullmatch(r"[a-z0-9_]+ [a-z0-9-]+", f"{name} {deployment}"):
        raise HostError(f"{name!r} and {deployment!r} are not the names of a database and a deployment")
    if state == "absent":
        return absent(host, deployment, name)
    return present(host, deployment, name, address or None, clients)


if __name__ == "__main__":
    run_module(
        converge,
        deployment={"required": True},
        name={"required": True},
        state={"choices": ["present", "absent"], "default": "present"},
        address={},
        clients={"type": "list", "elements": "str", "default": []},
    )
