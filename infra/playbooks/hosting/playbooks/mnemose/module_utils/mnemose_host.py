"""Changes to a server's files, packages and units, each of which check mode shows and does not make."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

UNITS = Path("/etc/systemd/system")
NOTICE = "# Written by Mnemose, which overwrites any edit.\n"
ENVIRONMENT = {"LC_ALL": "C.UTF-8", "DEBIAN_FRONTEND": "noninteractive"}
LOCK_SECONDS = 300


class HostError(Exception):
    """Fails the task with its message."""


def read(path: Path) -> str | None:
    try:
        return path.read_text(errors="surrogateescape")
    except FileNotFoundError:
        return None


def store(path: Path, text: str | None, mode: int = 0o644) -> None:
    """Replaces the file at once, or for None removes it. One that exists keeps its owner and mode."""
    if text is None:
        path.unlink(missing_ok=True)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".mnemose.", suffix="~")
    with open(descriptor, "w", errors="surrogateescape") as file:
        file.write(text)
        if path.exists():
            old = path.stat()
            os.fchown(descriptor, old.st_uid, old.st_gid)
            mode = old.st_mode
        os.fchmod(descriptor, mode)
        file.flush()
        os.fsync(descriptor)
    os.replace(draft, path)


def split_block(text: str, name: str) -> tuple[list[str], str]:
    """The lines of our block of that name in somebody else's file, and the rest of the file."""
    lines = text.splitlines(keepends=True)
    bare = [line.rstrip() for line in lines]
    if f"# BEGIN {name}" not in bare:
        return [], text
    start = bare.index(f"# BEGIN {name}")
    if f"# END {name}" not in bare[start:]:
        raise HostError(f"the line '# BEGIN {name}' has lost its '# END {name}'; put it back")
    end = bare.index(f"# END {name}", start)
    return bare[start + 1 : end], "".join(lines[:start] + lines[end + 1 :])


def with_block(text: str, name: str, lines: Sequence[str]) -> str:
    """A block that changes goes first, where no line of anybody else's overrides it."""
    old, rest = split_block(text, name)
    if old == list(lines):
        return text
    return "\n".join([f"# BEGIN {name}", *lines, f"# END {name}", rest]) if lines else rest


class Host:
    def __init__(self, module: AnsibleModule) -> None:
        self.module = module
        self.acts = not module.check_mode
        self.changes: list[dict[str, str]] = []

    def attempt(self, *command: object, **options: Any) -> tuple[int, str, str]:
        environment = {**ENVIRONMENT, **options.pop("environment", {})}
        words = [str(word) for word in command]
        return self.module.run_command(
            words, cwd="/", environ_update=environment, expand_user_and_vars=False, **options
        )

    def run(self, *command: object, **options: Any) -> str:
        status, output, errors = self.attempt(*command, **options)
        if status != 0:
            raise HostError(f"{command[0]} failed: {(errors.strip() or output.strip())[-2000:]}")
        return output

    def announce(self, change: str) -> bool:
        """Shows a change, and says whether to make it."""
        self.changes.append({"prepared": change + "\n"})
        return self.acts

    def write(self, path: Path, text: str | None, mode: int = 0o644) -> bool:
        """Says whether the file differed. Only for a file that holds no secret."""
        before = read(path)
        if before == text:
            return False
        name = str(path)
        self.changes.append({"before": before or "", "after": text or "", "before_header": name, "after_header": name})
        if self.acts:
            store(path, text, mode)
        return True

    @contextmanager
    def restoring(self, *paths: Path) -> Iterator[None]:
        """Puts the files back as they were if the body fails."""
        before = {path: read(path) for path in paths}
        try:
            yield
        except HostError:
            for path, text in before.items():
                if self.acts and read(path) != text:
                    store(path, text)
            raise

    def has_package(self, name: str) -> bool:
        return self.attempt("dpkg-query", "--show", "--showformat=${db:Status-Status}", name)[1] == "installed"

    def install(self, *packages: str, holding: Sequence[str] = ()) -> None:
        """The units in `holding` stay masked until `start`, so that none runs before it is configured."""
        missing = [name for name in packages if not self.has_package(name)]
        if not missing or not self.announce(f"install {', '.join(missing)}"):
            return
        if holding:
            self.run("systemctl", "mask", "--runtime", *holding)
        apt = ["apt-get", "--quiet", "--yes", f"--option=DPkg::Lock::Timeout={LOCK_SECONDS}"]
        # The timeout does not cover the lists' lock. A broken source need not stop the installation.
        deadline = time.monotonic() + LOCK_SECONDS
        while "Could not get lock" in self.attempt(*apt, "update")[2] and time.monotonic() < deadline:
            time.sleep(2)
        keep_settings = "--option=Dpkg::Options::=--force-confold"
        self.run(*apt, "install", "--no-install-recommends", "--no-remove", keep_settings, *missing)

    def write_unit(self, name: str, text: str | None) -> bool:
        differed = self.write(UNITS / name, text and NOTICE + text)
        if differed and self.acts:
            self.run("systemctl", "daemon-reload")
        return differed

    def is_active(self, unit: str) -> bool:
        return self.attempt("systemctl", "is-active", "--quiet", unit)[0] == 0

    def boot_state(self, unit: str) -> str:
        return self.attempt("systemctl", "is-enabled", unit)[1].strip()

    def start(self, unit: str, held: Sequence[str] = ()) -> bool:
        """Says whether it had been stopped."""
        if self.is_active(unit):
            if self.boot_state(unit) == "disabled" and self.announce(f"start {unit} at boot"):
                self.run("systemctl", "enable", unit)
            return False
        if self.announce(f"start {unit}"):
            if held:
                self.run("systemctl", "unmask", "--runtime", *held)
            self.run("systemctl", "enable", "--now", unit)
        return True

    def remove_unit(self, unit: str) -> None:
        if (UNITS / unit).exists():
            if self.acts:
                self.run("systemctl", "disable", "--now", unit)
            self.write_unit(unit, None)


def run_module(work: Callable[..., dict[str, Any] | None], **arguments: dict[str, Any]) -> None:
    """Calls `work` with a Host and the task's arguments. What it returns joins the task's result."""
    module = AnsibleModule(argument_spec=arguments, supports_check_mode=True)
    host = Host(module)
    os.umask(0o022)
    try:
        result = work(host, **module.params) or {}
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error), changed=host.acts and bool(host.changes))
    module.exit_json(changed=bool(host.changes), diff=host.changes, **result)
