"""How the application's modules act, or in check mode only say what they would do."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

LINES_SHOWN = 20


class Refusal(Exception):
    """Its text is for the user."""


class Change:
    def __init__(self, check_mode: bool) -> None:
        self.check_mode = check_mode
        self.diffs: list[dict[str, str]] = []

    def will(self, deed: str) -> bool:
        """Notes a deed, and says whether to do it."""
        self.diffs.append({"prepared": deed + "\n"})
        return not self.check_mode

    def write(self, path: Path, text: str, mode: int = 0o600, summary: str | None = None) -> bool:
        """With a summary, the diff shows only that. Says whether the file differed."""
        before = read(path)
        if before == text and path.stat().st_mode & 0o777 == mode:
            return False
        headers = {"before_header": str(path), "after_header": str(path)}
        whole = {"before": before or "", "after": text, **headers}
        self.diffs.append({"prepared": summary + "\n"} if summary else whole)
        if not self.check_mode:
            store(path, text, mode)
        return True

    def remove(self, path: Path) -> None:
        if os.path.lexists(path) and self.will(f"Remove {path}"):
            erase(path)


def perform(module: Any, work: Callable[[dict[str, Any], Change], dict[str, Any] | None]) -> None:
    change = Change(module.check_mode)
    os.umask(0o022)
    try:
        result = work(module.params, change) or {}
    except (Refusal, OSError) as cause:
        module.fail_json(msg=str(cause), changed=bool(change.diffs))
    module.exit_json(changed=bool(change.diffs), diff=change.diffs, **result)


def read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None


def store(path: Path, text: str, mode: int = 0o600) -> None:
    """After a crash, the file is whole: the old one or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def erase(path: Path) -> None:
    """rmtree works by descriptor, so it follows no link, even one planted meanwhile."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def names_in(folder: Path) -> list[str]:
    return sorted(os.listdir(folder)) if folder.is_dir() else []


def last_lines(text: str) -> str:
    return "\n".join(line[:300] for line in text.strip().splitlines()[-LINES_SHOWN:])


def attempt(command: Sequence[object], **options: Any) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    return subprocess.run(
        words, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace", **options
    )


def run(command: Sequence[object], **options: Any) -> str:
    done = attempt(command, **options)
    if done.returncode:
        raise Refusal(f"{command[0]} failed:\n{last_lines(done.stderr or done.stdout)}")
    return done.stdout
