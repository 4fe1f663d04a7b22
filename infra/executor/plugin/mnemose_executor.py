"""Ansible's stdout callback under Mnemose's executor. No task starts before the executor agrees."""

from __future__ import annotations

import json
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ansible import constants, context
from ansible.executor.task_queue_manager import TaskQueueManager
from ansible.plugins.callback import CallbackBase
from ansible.plugins.loader import callback_loader

# The folder that the executor made for this run.
FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
sys.path.append(os.path.join(FOLDER, "modules"))

from mnemose_channel import Channel, clip, plain  # noqa: E402
from mnemose_results import describe  # noqa: E402
from mnemose_secrets import Secrets  # noqa: E402

DOCUMENTATION = """
name: mnemose_executor
type: stdout
short_description: Reports to Mnemose's executor
description: [Reports to Mnemose's executor.]
"""

MAX_NAME = 512
MAX_DATA = 512 * 1024


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "mnemose_executor"

    def __init__(self) -> None:
        super().__init__()
        self._channel = Channel()
        self._is_cleared = False
        self._inventory: Any = None
        self._manager: Any = None
        self._raw: Any = {}
        self._plays: list[Any] = []
        # For each play that began, the hosts that it has yet to finish.
        self._owed: dict[str, set[str]] = {}
        _restore_callbacks()
        self._watch_manager()

    def _watch_manager(self) -> None:
        """Callbacks are not told that a play broke off, nor why a task under `no_log` was skipped."""
        run: Callable[..., int] = TaskQueueManager.run
        send_callback: Callable[..., None] = TaskQueueManager.send_callback

        def run_batch(manager: Any, play: Any) -> int:
            if not self._is_cleared:
                os._exit(1)
            self._manager = manager
            batch = self._hosts(play.hosts)
            owed = self._owed.setdefault(play._uuid, self._hosts(play.hosts, ignore_restrictions=True))
            self._channel.send("play", name=clip(play.get_name(), MAX_NAME), servers=sorted(batch))
            # `meta: end_play` leaves by an exception, and is the end that the play's author meant.
            owed -= batch
            code = run(manager, play)
            if code & manager.RUN_FAILED_BREAK_PLAY:
                owed |= batch
            return code

        def send(manager: Any, method: str, *arguments: Any, **options: Any) -> None:
            if method.startswith("v2_runner_on_") and method != "v2_runner_on_start":
                result = arguments[0]
                self._raw = result._return_data if hasattr(result, "_return_data") else result._result
            send_callback(manager, method, *arguments, **options)

        TaskQueueManager.run = run_batch
        TaskQueueManager.send_callback = send

    def _hosts(self, pattern: Any, **options: bool) -> set[str]:
        return {str(host.name) for host in self._inventory.get_hosts(pattern, **options)}

    @contextmanager
    def _observing(self) -> Iterator[None]:
        """Ansible would only warn of an exception here, and the report would lack a task."""
        try:
            yield
        except Exception:
            self._channel.send("fault", cause=clip(traceback.format_exc(limit=-1), MAX_NAME))

    def v2_playbook_on_start(self, playbook: Any) -> None:
        with self._observing():
            self._plays = playbook.get_plays()
            self._inventory = inventory = self._plays[0].get_variable_manager()._inventory
            Secrets(self._channel).watch(playbook.get_loader(), os.getcwd())
            groups = {
                str(host.name): [str(group.name) for group in host.get_groups()]
                for host in inventory.get_hosts("all", ignore_limits=True)
            }
            limit = sorted(self._hosts("all"))
            self._channel.send("inventory", groups=groups, limit=limit)
            with open(os.path.join(FOLDER, "verdict"), encoding="utf-8") as verdict:
                self._is_cleared = verdict.read() == "go"
            if not any(name in inventory.hosts or name in inventory.groups for name in constants.LOCALHOST):
                inventory.subset([*limit, "localhost"])
        if not self._is_cleared:
            os._exit(1)

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self._channel.send("task", name=clip(task.get_name().strip(), MAX_NAME))

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self.v2_playbook_on_task_start(task, False)

    def v2_runner_on_ok(self, result: Any) -> None:
        self._report(result, "ok")

    def v2_runner_on_skipped(self, result: Any) -> None:
        self._report(result, "skipped")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._report(result, "ignored" if ignore_errors else "failed")

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._report(result, "unreachable")

    def _report(self, result: Any, outcome: str) -> None:
        with self._observing():
            # The names without an underscore came with ansible-core 2.19.
            host, task, shown = (
                getattr(result, name if hasattr(type(result), name) else f"_{name}")
                for name in ("host", "task", "result")
            )
            self._channel.send(
                "result",
                server=str(host.name),
                name=clip(str(result.task_name).strip(), MAX_NAME),
                module=str(task.action)[:MAX_NAME],
                outcome=outcome,
                **describe(str(task.action), outcome, self._raw, shown, context.CLIARGS["check"]),
            )

    def v2_playbook_on_stats(self, stats: Any) -> None:
        with self._observing():
            for server, data in stats.custom.items():
                if server != "_run":
                    data = plain(data)
                    fits = len(json.dumps(data, ensure_ascii=False)) <= MAX_DATA
                    self._channel.send("data", server=str(server), data=data if fits else None)
            self._channel.send(
                "end",
                failed=[str(server) for server, count in stats.failures.items() if count],
                unfinished=sorted(self._unfinished()),
            )

    def _unfinished(self) -> set[str]:
        hosts = {str(name) for name in self._manager._failed_hosts} if self._manager else set()
        hosts = hosts.union(*self._owed.values())
        begun = [index for index, play in enumerate(self._plays) if play._uuid in self._owed]
        # A play with no hosts never begins, and owes nothing.
        for play in self._plays[max(begun, default=-1) + 1 :]:
            try:
                hosts |= self._hosts(play.hosts, ignore_restrictions=True)
            except Exception:
                hosts |= self._hosts("all", ignore_restrictions=True)
        return hosts


def _restore_callbacks() -> None:
    """The variables that load this plugin hide the repository's own, and would reach a nested Ansible."""
    with open(os.path.join(FOLDER, "environment.json"), encoding="utf-8") as file:
        for name, value in json.load(file).items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value
    for folder in constants.config.get_config_value("DEFAULT_CALLBACK_PLUGIN_PATH") or []:
        callback_loader.add_directory(folder, with_subdir=False)
