"""Reads an application's repository on the executor. Nothing is checked out, so nothing in it runs."""

from __future__ import annotations

import os
import re
import tempfile
from pathlib import Path

from .application_change import Refusal, attempt, run, store

WHOLE_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def _environment() -> dict[str, str]:
    return {**os.environ, "GIT_TERMINAL_PROMPT": "0"}


def _git(*arguments: object) -> str:
    return run(["git", *arguments], env=_environment(), cwd="/")


def named_commit(listing: str, ref: str) -> str | None:
    """`listing` is what `git ls-remote` printed."""
    ids = {name: value for value, _, name in (line.partition("\t") for line in listing.splitlines())}
    names = [ref] if ref.startswith(("refs/heads/", "refs/tags/")) else [f"refs/heads/{ref}", f"refs/tags/{ref}"]
    found = [name for name in names if name in ids]
    if len(found) > 1 or (found and WHOLE_ID.fullmatch(ref.lower())):
        raise Refusal(f"{ref} is ambiguous; name {' or '.join(found)}")
    return ids.get(found[0] + "^{}", ids[found[0]]) if found else None


def resolve(repository: str, ref: str) -> str:
    commit = named_commit(_git("ls-remote", "--heads", "--tags", "--", repository), ref)
    if commit:
        return commit
    if not WHOLE_ID.fullmatch(ref.lower()):
        raise Refusal(f"the repository has no branch or tag {ref}; push it, or give a commit's whole id")
    with tempfile.TemporaryDirectory() as folder:
        return fetch(repository, ref.lower(), Path(folder))


def fetch(repository: str, wanted: str, folder: Path) -> str:
    """Gives the commit, which differs from `wanted` if that is an annotated tag's id."""
    _git("init", "--quiet", "--bare", "--template=", f"--object-format=sha{1 if len(wanted) == 40 else 256}", folder)
    start = ["-C", folder, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules"]
    if attempt(["git", *start, "--depth=1", "--", repository, wanted], env=_environment()).returncode:
        # Some servers give only what a ref names.
        _git(*start, "--", repository, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
    found = attempt(["git", "-C", folder, "rev-parse", "--verify", "--quiet", wanted + "^{commit}"])
    if found.returncode:
        raise Refusal(f"the repository has no commit {wanted}; push it")
    return found.stdout.strip()


def export(repository: str, commit: str, path: str, folder: Path, archive: Path) -> int:
    """Writes the commit's files as a tar archive, and gives its time."""
    if fetch(repository, commit, folder) != commit:
        raise Refusal(f"{commit} is not a commit")
    for entry in _git("-C", folder, "ls-tree", "-r", "-z", commit, "--", path).split("\0"):
        if entry.startswith("160000"):
            name = entry.partition("\t")[2]
            raise Refusal(f"{name} is a submodule, which a release cannot hold; commit its files instead")
    store(folder / "info/attributes", "* -export-ignore -export-subst -filter\n")
    _git("-C", folder, "-c", "core.autocrlf=false", "archive", "--format=tar", f"--output={archive}", commit)
    return int(_git("-C", folder, "log", "-1", "--no-show-signature", "--format=%ct", commit))
