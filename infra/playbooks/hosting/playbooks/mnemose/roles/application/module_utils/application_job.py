"""Runs one command as the application's user, confined like its components. No process of it outlives it."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence

from .application_change import Refusal, attempt, last_lines
from .application_layout import Layout
from .application_masks import known_secrets, masker

TIME_LIMIT = "30min"


def run_job(layout: Layout, what: str, settings: Sequence[str], command: Sequence[object]) -> None:
    with tempfile.NamedTemporaryFile(dir=layout.home, prefix=".job-") as output:
        own = [f"StandardOutput=append:{output.name}", "StandardError=inherit", f"TimeoutStartSec={TIME_LIMIT}"]
        # Under one name, a job that outlived its playbook keeps the next from starting.
        start = ["systemd-run", "--quiet", "--collect", "--service-type=oneshot", f"--unit=mnemose-job-{layout.name}"]
        done = attempt([*start, *(f"--property={setting}" for setting in [*settings, *own]), "--", *command])
        if done.returncode:
            said = output.read().decode(errors="replace") or done.stderr
            raise Refusal(f"{what} failed:\n{last_lines(masker(known_secrets(layout.settings))(said))}")
