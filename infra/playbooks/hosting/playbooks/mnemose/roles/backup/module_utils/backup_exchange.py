"""Puts restored data in the place of a deployment's own, by renaming, so that it can be undone at any point.

What is set aside bears the command's id. What an earlier restore left is thus never taken for this one's old data.
"""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from ansible.module_utils import backup_postgres as postgres
from ansible.module_utils.backup_postgres import identifier, literal

# The catalog is copied since ALTER DATABASE would quote a list, such as search_path, a second time.
INHERIT = """
    SELECT format('GRANT %s ON DATABASE %I TO %s%s', privilege_type, :'new',
        CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
        CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM pg_database, aclexplode(coalesce(datacl, acldefault('d', datdba))) WHERE datname = :'old' \\gexec
    SELECT format('ALTER DATABASE %I OWNER TO %s', :'new', datdba::regrole),
        format('ALTER DATABASE %I CONNECTION LIMIT %s', :'new', datconnlimit),
        format('COMMENT ON DATABASE %I IS %L', :'new', shobj_description(oid, 'pg_database'))
    FROM pg_database WHERE datname = :'old' \\gexec
    INSERT INTO pg_db_role_setting SELECT new.oid, setrole, setconfig
    FROM pg_db_role_setting, pg_database old, pg_database new
    WHERE setdatabase = old.oid AND old.datname = :'old' AND new.datname = :'new';
"""


@dataclass
class Database:
    deployment: str
    command: str
    name: str

    def check(self) -> None:
        postgres.require_own(self.name, self.deployment)

    def is_swapped(self) -> bool:
        return (postgres.describe(self._replaced) or {}).get("comment") == self._mark

    def swap(self) -> None:
        incoming = f"{self.name}-incoming"
        postgres.sql("ANALYZE", incoming)
        postgres.sql(f"""
            \\set old {literal(self.name)}
            \\set new {literal(incoming)}
            {postgres.dropping(self._replaced)}
            BEGIN;
            {INHERIT}
            COMMENT ON DATABASE {identifier(self.name)} IS {literal(self._mark)};
            {_renaming(self.name, self._replaced)}
            {_renaming(incoming, self.name)}
            COMMIT;
        """)

    def undo(self) -> None:
        if self.is_swapped():
            postgres.sweep(self.name)
            postgres.sql(f"""
                BEGIN;
                {_renaming(self.name, f"{self.name}-incoming")}
                {_renaming(self._replaced, self.name)}
                COMMENT ON DATABASE {identifier(self.name)} IS {literal(f"mnemose:{self.deployment}")};
                COMMIT;
            """)
        postgres.sweep(self.name)

    def settle(self) -> None:
        postgres.sql(postgres.dropping(self._replaced))

    @property
    def _replaced(self) -> str:
        return f"{self.name}-replaced"

    @property
    def _mark(self) -> str:
        return f"mnemose:{self.deployment}:{self.command}"


def _renaming(name: str, to: str) -> str:
    return f"""
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = {literal(name)};
        ALTER DATABASE {identifier(name)} RENAME TO {identifier(to)};
    """


class Volumes:
    """The work is done within `storage`, which may be a disk of its own."""

    def __init__(self, deployment: str, command: str, names: list[str]) -> None:
        self.names = names
        self.storage = Path("/srv/apps", deployment, "storage")
        self.work = self.storage / f".restore-{command}"
        self.incoming, self.replaced = self.work / "incoming", self.work / "replaced"

    def check(self) -> None:
        if not self.storage.is_dir():
            raise OSError(f"there is no folder {self.storage}; provision the deployment again")
        for volume in (self.storage / name for name in self.names):
            if volume.is_symlink() or volume.is_mount() or (volume.exists() and not volume.is_dir()):
                raise OSError(f"{volume} is a file, a link or a mount point, so no folder can take its place")

    def is_swapped(self) -> bool:
        is_ours = self.work.is_dir() and self.work.lstat().st_uid == 0
        return is_ours and self.replaced.is_dir()

    def swap(self) -> None:
        os.sync()
        self.replaced.mkdir()
        owner = self.incoming.stat()
        for name in self.names:
            place = self.storage / name
            if not os.path.lexists(place):
                # An undo takes back only what has something set aside.
                place.mkdir(mode=0o750)
                os.chown(place, owner.st_uid, owner.st_gid)
            place.rename(self.replaced / name)
            (self.incoming / name).rename(place)

    def undo(self) -> None:
        for old in list(self.replaced.iterdir()) if self.is_swapped() else ():
            place = self.storage / old.name
            if os.path.lexists(place):
                place.rename(self.work / f"undone-{old.name}")
            old.rename(place)
        if self.work.exists():
            shutil.rmtree(self.work)

    def settle(self) -> None:
        for work in self.storage.glob(".restore-*"):
            shutil.rmtree(work)
