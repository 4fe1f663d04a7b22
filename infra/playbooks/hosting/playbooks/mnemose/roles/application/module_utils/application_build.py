"""Builds a release as a user with no keys, and packs it.

Archives go to that user and come back through its standard input and output. The executor opens no file that the
build could have touched, so neither a link nor a race can make it pack one of its own.
"""

from __future__ import annotations

import gzip
import os
import pwd
import subprocess
import tarfile
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from .application_change import Refusal, attempt, last_lines

LOCKS = {"python": "uv.lock", "node": "package-lock.json"}
# Each server installs its own.
DEPENDENCIES = (".venv", "node_modules")
LFS_POINTER = b"version https://git-lfs."
BARE_ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", "LANG": "C.UTF-8"}
# `timeout` leads a process group, so what the build leaves running can be ended with it.
SCRIPT = """
set -eu
umask 077
work=$(mktemp -d)
trap 'cd /; chmod -R u+rwX "$work"; rm -rf "$work"' EXIT
mkdir "$work/home" "$work/source"
tar -xf - -C "$work/source"
cd "$work/source/$1"
shift
HOME="$work/home" timeout --kill-after=10 20m "$@" </dev/null >&2 &
build=$!
trap 'kill -s KILL -- "-$build"; exit 1' TERM INT HUP
status=0
wait "$build" || status=$?
kill -s KILL -- "-$build" 2>/dev/null || true
[ "$status" = 0 ] || { echo "It ended with status $status." >&2; exit 1; }
tar -cf - --sort=name --hard-dereference --anchored --exclude=./.venv --exclude=./node_modules .
"""


def as_user(user: str) -> list[str]:
    return ["runuser", "-u", user, "--"] if os.geteuid() == 0 else ["sudo", "-n", "-u", user, "--"]


def check_builder(user: str) -> None:
    making = "sudo useradd --system --shell /usr/sbin/nologin"
    try:
        uid = pwd.getpwnam(user).pw_uid
    except KeyError:
        raise Refusal(f"`source.build` runs as {user}, whom the executor lacks; there, run: {making} {user}") from None
    if uid in (0, os.geteuid()):
        raise Refusal(
            f"`build_user` is {user}, who can read the executor's keys; "
            f"run `{making} mnemose-build` there, and name that user"
        )
    try:
        is_allowed = attempt([*as_user(user), "true"], env=BARE_ENVIRONMENT, cwd="/").returncode == 0
    except FileNotFoundError:
        is_allowed = False
    if not is_allowed:
        rule = f"{pwd.getpwuid(os.geteuid()).pw_name} ALL=({user}) NOPASSWD: ALL"
        raise Refusal(f"the executor cannot become {user}; install sudo, and put in /etc/sudoers.d/mnemose: {rule}")


def build(
    user: str, command: Sequence[str], path: str, environment: Mapping[str, str], source: Path, built: Path
) -> None:
    variables = [f"{name}={value}" for name, value in {**BARE_ENVIRONMENT, **environment}.items()]
    words = [*as_user(user), "env", "-i", *variables, "/bin/sh", "-c", SCRIPT, "build", path, *command]
    with source.open("rb") as given, built.open("wb") as taken, tempfile.TemporaryFile() as log:
        done = subprocess.run(
            words, stdin=given, stdout=taken, stderr=log, env=BARE_ENVIRONMENT, cwd="/", start_new_session=True
        )
        if done.returncode:
            log.seek(max(0, log.seek(0, os.SEEK_END) - 64 * 1024))
            raise Refusal(f"the build failed:\n{last_lines(log.read().decode(errors='replace'))}")


def pack(source: Path, path: str, runtime: str, time: int, artifact: Path) -> None:
    """Copies what is under `path` from one archive to another. The same files give the same bytes."""
    names: set[str] = set()
    links: set[PurePosixPath] = set()
    with (
        tarfile.open(source, "r:") as given,
        artifact.open("wb") as file,
        gzip.GzipFile("", "wb", 6, file, mtime=0) as zipped,
        tarfile.open(fileobj=zipped, mode="w|") as packed,
    ):
        for member in given:
            whole = PurePosixPath(member.name)
            if whole.is_absolute() or ".." in whole.parts or links.intersection(whole.parents):
                raise Refusal(f"{member.name} lies outside the release")
            if PurePosixPath(path) not in whole.parents:
                continue
            name = whole.relative_to(path)
            if name.parts[0] in DEPENDENCIES:
                continue
            entry = _plain_entry(member, name, time)
            content = given.extractfile(member) if member.isfile() else None
            if content:
                if content.read(len(LFS_POINTER)) == LFS_POINTER:
                    raise Refusal(f"{name} is in Git LFS, which a release cannot hold; commit the file itself")
                content.seek(0)
            packed.addfile(entry, content)
            names.add(entry.name)
            if member.issym():
                links.add(whole)
    if LOCKS[runtime] not in names:
        raise Refusal(f"the commit has no {PurePosixPath(path, LOCKS[runtime])}; commit it, or correct `source.path`")


def _plain_entry(member: tarfile.TarInfo, name: PurePosixPath, time: int) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(str(name))
    entry.mtime = time
    entry.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
    if member.isfile():
        entry.size = member.size
    elif member.isdir() or member.issym():
        entry.type, entry.linkname = member.type, member.linkname
    else:
        raise Refusal(f"{name} is not a file, a folder or a symbolic link")
    return entry
