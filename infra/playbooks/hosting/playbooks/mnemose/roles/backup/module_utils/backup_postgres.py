"""A deployment's database, through PostgreSQL's own programs."""

from __future__ import annotations

import json
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

PSQL = ["psql", "--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1"]
# A database's owner can give it settings, and none of those may reach a superuser's session.
OPTIONS = (
    "-c search_path=pg_catalog,pg_temp -c role=none -c statement_timeout=0 -c client_min_messages=error "
    "-c idle_in_transaction_session_timeout=0 -c standard_conforming_strings=on -c client_encoding=UTF8"
)
SERVER_TROUBLE = ("connection to", "closed the connection", "terminating connection", "No space left", "out of memory")
TABLES = """
    SELECT format('%I.%I', nspname, relname) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind = 'r' AND relpersistence <> 't' AND nspname !~ '^pg_' AND nspname <> 'information_schema'
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
"""
# To plan a count(*) could run the application's functions as the superuser. COPY plans nothing.
COUNT = f"""
    DO $$ DECLARE name text; found_rows bigint; counts jsonb := '{{}}'; BEGIN
        FOR name IN {TABLES} LOOP
            EXECUTE 'COPY ' || name || ' TO ''/dev/null''';
            GET DIAGNOSTICS found_rows = ROW_COUNT;
            counts := counts || jsonb_build_object(name, found_rows);
        END LOOP;
        PERFORM set_config('mnemose.counts', counts::text, false);
    END $$;
    SHOW mnemose.counts;
"""


class PostgresError(Exception):
    """It says nothing about any dump."""


class DumpError(Exception):
    """PostgreSQL is up, and the dump does not restore."""


def as_postgres(**variables: str) -> dict[str, Any]:
    """The arguments with which `subprocess` runs one of PostgreSQL's programs."""
    environment = {"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "PGPORT": "5432", "PGOPTIONS": OPTIONS}
    identity = {"user": "postgres", "group": "postgres", "extra_groups": []}
    return {**identity, "cwd": "/", "env": environment | variables, "encoding": "utf-8", "errors": "replace"}


def sql(script: str, database: str = "postgres") -> str:
    done = subprocess.run([*PSQL, database], input=script, capture_output=True, check=False, **as_postgres())
    if done.returncode:
        raise PostgresError(done.stderr.strip())
    return done.stdout.strip()


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def describe(name: str) -> dict[str, Any] | None:
    """Its row of pg_database, and its `comment`."""
    if not shutil.which("psql"):
        return None
    row = "to_jsonb(d) || jsonb_build_object('comment', shobj_description(oid, 'pg_database'))"
    return json.loads(sql(f"SELECT {row} FROM pg_database d WHERE datname = {literal(name)}") or "null")


def require_own(name: str, deployment: str) -> dict[str, Any]:
    found = describe(name)
    if found is None:
        raise PostgresError(f"there is no database {name}; run `mnemose deployment provision {deployment}`")
    if found["comment"] != f"mnemose:{deployment}":
        raise PostgresError(f"the database {name} is not {deployment}'s: its comment is not mnemose:{deployment}")
    return found


def locale_of(row: dict[str, Any]) -> dict[str, str]:
    """What CREATE DATABASE needs to make another like it."""
    locale = {"encoding": str(row["encoding"]), "lc_collate": row["datcollate"], "lc_ctype": row["datctype"]}
    provider = {"i": "icu", "b": "builtin"}.get(row.get("datlocprovider", ""))
    if provider:
        locale[f"{provider}_locale"] = row.get("datlocale") or row["daticulocale"]
    return locale | {"locale_provider": provider or "libc"}


def dropping(name: str) -> str:
    return f"DROP DATABASE IF EXISTS {identifier(name)} WITH (FORCE);"


def sweep(owner: str) -> None:
    """Drops what a killed run may have left. No deployment's database or role has a dash in its name."""
    sql(dropping(f"{owner}-scratch") + dropping(f"{owner}-incoming") + _dropping_loader(owner))


def load(dump: IO[bytes], into: str, owner: str, locale: dict[str, str]) -> dict[str, int]:
    """Restores into a new database, and gives the rows of each table there."""
    options = " ".join(
        f"{identifier(key)} {int(value) if key == 'encoding' else literal(value)}" for key, value in locale.items()
    )
    sql(f"""
        CREATE DATABASE {identifier(into)} TEMPLATE template0 OWNER {identifier(owner)} {options};
        REVOKE ALL ON DATABASE {identifier(into)} FROM PUBLIC;
    """)
    with _loader(owner) as login:
        command = ["pg_restore", "--single-transaction", "--no-owner", f"--role={owner}", f"--dbname={into}"]
        done = subprocess.run(command, stdin=dump, capture_output=True, check=False, **as_postgres(**login))
    if done.returncode:
        # The lines after the first can quote rows.
        cause = done.stderr.strip().partition("\n")[0]
        is_the_servers = any(sign in cause for sign in SERVER_TROUBLE)
        raise PostgresError(cause) if is_the_servers or done.returncode < 0 else DumpError(cause)
    return json.loads(sql(COUNT, into))


def difference(dumped: dict[str, int], restored: dict[str, int]) -> str | None:
    if not dumped:
        return "it holds no table"
    for name in sorted(dumped.keys() | restored.keys()):
        if dumped.get(name) != restored.get(name):
            return f"{name} had {dumped.get(name, 'no')} rows, and its restore has {restored.get(name, 'no table')}"
    return None


@contextmanager
def _loader(owner: str) -> Iterator[dict[str, str]]:
    """A login with the owner's rights. A dump runs the application's code, which could undo a mere SET ROLE."""
    name, password = f"{owner}-loader", secrets.token_hex(24)
    sql(f"""
        SET log_statement = none; SET log_min_duration_statement = -1; SET log_min_error_statement = panic;
        CREATE ROLE {identifier(name)} LOGIN PASSWORD '{password}' IN ROLE {identifier(owner)};
    """)
    try:
        yield {"PGHOST": "127.0.0.1", "PGUSER": name, "PGPASSWORD": password}
    finally:
        sql(_dropping_loader(owner))


def _dropping_loader(owner: str) -> str:
    return f"DROP ROLE IF EXISTS {identifier(f'{owner}-loader')};"
