"""Runs a module that writes or reads one large file, and carries that file from or to the executor.

Ansible's `fetch` reads a whole file into memory under `become`. Here the file passes through a folder of the user
that logs in, so the connection streams it. That folder is removed afterwards, and before, in case a run was killed.
"""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    """`module` gets its `arguments` and a `path`. It returns a `part` if it wrote there something to `fetch`."""

    _VALID_ARGS = frozenset(("module", "arguments", "through", "fetch", "send"))

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        given = self._task.args
        remote = f"{given['through']}/file"
        folder, file = shlex.quote(given["through"]), shlex.quote(remote)
        local = Path(given.get("fetch") or given["send"]).expanduser()
        if not local.is_absolute():
            raise AnsibleActionFail("backup_directory must be an absolute path: the project's copy is thrown away")

        def run_module() -> dict[str, Any]:
            arguments = {**given["arguments"], "path": remote}
            return self._execute_module(module_name=given["module"], module_args=arguments, task_vars=task_vars)

        if self._task.check_mode:
            return run_module()
        user = int(self._shell("id -u", become=False).split()[-1])
        try:
            install = f"install -o {user}"
            self._shell(f"rm -rf {folder} && {install} -m 700 -d {folder} && {install} -m 600 /dev/null {file}")
            if "send" in given:
                self._connection.put_file(str(local), remote)
            result = run_module()
            if "fetch" in given and "part" in result:
                digest = self._shell(f"sha256sum < {file}").split()[-2]
                _make_private_folder(local.parent)
                local.touch(mode=0o600)
                self._connection.fetch_file(remote, str(local))
                result["part"] |= {"file": local.name, "sha256": digest}
            return result
        finally:
            self._shell(f"rm -rf {folder}")
            self._remove_tmp_path(self._connection._shell.tmpdir)

    def _shell(self, command: str, *, become: bool = True) -> str:
        done = self._low_level_execute_command(command, sudoable=become)
        if done["rc"]:
            raise AnsibleActionFail(f"`{command}` failed: {done['stderr'] or done['stdout']}")
        return done["stdout"]


def _make_private_folder(folder: Path) -> None:
    for each in (*reversed(folder.parents), folder):
        if not each.is_dir():
            each.mkdir(mode=0o700, exist_ok=True)
