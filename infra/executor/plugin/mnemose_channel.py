"""The pipe on which the executor hears of a run: one JSON document a line, behind a mark."""

from __future__ import annotations

import fcntl
import json
import math
import os
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence, Set

MARK = b"\x1e"
# Stands where text was taken out. The executor hides what is near it, which may be half a secret.
CUT = "\ue000"
MAX_TEXT = 64 * 1024
MAX_DEPTH = 24


class Channel:
    """Takes stdout for itself, and sends whatever else is printed to stderr."""

    def __init__(self) -> None:
        sys.stdout.flush()
        self._pipe = os.dup(1)
        os.dup2(2, 1)
        # Ansible's forked workers write here too.
        self._among_processes = tempfile.TemporaryFile()
        self._renew_lock()
        os.register_at_fork(after_in_child=self._renew_lock)

    def _renew_lock(self) -> None:
        self._among_threads = threading.Lock()

    def send(self, kind: str, **fields: object) -> None:
        text = json.dumps({"kind": kind, **fields}, ensure_ascii=False)
        rest = memoryview(b"\n" + MARK + text.encode("utf-8", "replace") + b"\n")
        with self._among_threads:
            fcntl.lockf(self._among_processes, fcntl.LOCK_EX)
            try:
                while rest:
                    rest = rest[os.write(self._pipe, rest) :]
            except OSError:
                # Nothing may go on unseen.
                os._exit(1)
            fcntl.lockf(self._among_processes, fcntl.LOCK_UN)


def clip(text: str, limit: int = MAX_TEXT) -> str:
    return text if len(text) <= limit else text[: limit // 2] + CUT + text[-(limit // 2) :]


def plain(value: object, depth: int = 0) -> object:
    """What JSON can hold of one of Ansible's values."""
    if value is None or isinstance(value, (bool, int)):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, bytes):
        return clip(value.decode("utf-8", "replace"))
    # A value from a vault is a sequence of letters, and no `str`.
    if isinstance(value, str) or hasattr(value, "splitlines"):
        return clip(str(value))
    if depth > MAX_DEPTH:
        return CUT
    if isinstance(value, Mapping):
        return {clip(str(key)): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, (Sequence, Set)):
        return [plain(item, depth + 1) for item in value]
    return clip(str(value))
