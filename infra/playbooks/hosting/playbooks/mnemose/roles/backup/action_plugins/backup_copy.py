"""Seals or checks a backup's copy on the executor.

A copy is a folder. Its manifest holds the digest of every other file, so the manifest's digest is the backup's.
"""

from __future__ import annotations

import gzip
import hashlib
import json
import os
import shutil
import tarfile
import zlib
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

FORMAT = 1
MANIFEST = "manifest.json"
CHUNK_BYTES = 1024 * 1024


class DamageError(Exception):
    """The copy is not what was stored."""


class ActionModule(ActionBase):
    """With `seal`, the parts in `PATH.partial` become the copy. It gives the `manifest` and the `finding`."""

    _VALID_ARGS = frozenset(("path", "seal", "sha256", "read_back"))
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        given = self._task.args
        copy = Path(given["path"]).expanduser()
        try:
            if "seal" in given:
                seal(copy, given["seal"])
            return {"changed": "seal" in given, **check(copy, given.get("sha256"), bool(given.get("read_back")))}
        except DamageError as error:
            return {"finding": {"error": f"its copy in {copy} is damaged: {error}"}}
        except FileNotFoundError as error:
            return {"finding": {"error": f"this executor has no {error.filename}"}}
        except OSError as error:
            raise AnsibleActionFail(f"cannot use the copy in {copy}: {error}") from error


def seal(copy: Path, contents: dict[str, Any]) -> None:
    partial = copy.with_name(f"{copy.name}.partial")
    volumes = {server: part for server, part in contents["volumes"].items() if part}
    manifest = {"format": FORMAT, **contents, "volumes": volumes}
    (partial / MANIFEST).write_text(json.dumps(manifest, indent=2, sort_keys=True) + "\n", encoding="utf-8")
    for file in partial.iterdir():
        file.chmod(0o600)
        _flush(file)
    _flush(partial)
    partial.rename(copy)
    _flush(copy.parent)
    for abandoned in copy.parent.glob("*.partial"):
        shutil.rmtree(abandoned)


def check(copy: Path, expected: str | None, read_back: bool) -> dict[str, Any]:
    digest = _digest(copy / MANIFEST)
    if expected and digest != expected:
        raise DamageError(f"{MANIFEST} is not the one that was stored")
    try:
        manifest = json.loads((copy / MANIFEST).read_bytes())
    except ValueError as error:
        raise DamageError(f"{MANIFEST} is not JSON") from error
    if manifest.get("format") != FORMAT:
        raise AnsibleActionFail(f"{copy} is of format {manifest.get('format')}, and these playbooks read {FORMAT}")
    parts = [manifest["database"], *manifest["volumes"].values()]
    for part in parts:
        if _digest(copy / part["file"]) != part["sha256"]:
            raise DamageError(f"{part['file']} was cut off or altered")
    for part in manifest["volumes"].values() if read_back else ():
        _read_archive(copy / part["file"])
    size = sum((copy / part["file"]).stat().st_size for part in parts)
    finding = {"sha256": digest, "bytes": size, "copy": str(copy), "tables": manifest["database"]["tables"]}
    return {"manifest": manifest, "finding": finding}


def _read_archive(path: Path) -> None:
    try:
        with gzip.open(path) as stream:
            with tarfile.open(fileobj=stream, mode="r|") as archive:
                while archive.next():
                    archive.members.clear()
            # gzip checks its sum only at the very end.
            while stream.read(CHUNK_BYTES):
                pass
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise DamageError(f"{path.name} cannot be read back: {error}") from error


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
