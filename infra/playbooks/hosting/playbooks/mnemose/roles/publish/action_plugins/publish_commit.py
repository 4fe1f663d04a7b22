"""Commits a deployment's record to a branch of its own, in a bare clone, and pushes that branch without force."""

from __future__ import annotations

import os
import subprocess
import tempfile
from pathlib import PurePosixPath
from typing import Any

import yaml
from ansible import constants
from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

IDENTITY = {"user.name": "Mnemose", "user.email": "mnemose@localhost"}
FILE_MODES = (b"100644", b"100755")


class ActionModule(ActionBase):
    """It gives the `branch` that holds the record, which is the default one, `base`, if that has it already."""

    _VALID_ARGS = frozenset(("url", "folder", "deployment", "command"))
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        given = self._task.args
        if not given["url"]:
            raise AnsibleActionFail(
                "the executor's project is not in git, so the record has no branch to go to; "
                "commit the project, or take `publish` out of the Hosting's `steps`"
            )
        with tempfile.TemporaryDirectory(dir=constants.DEFAULT_LOCAL_TMP) as scratch:
            return self._publish(Clone(given["url"], scratch), given["deployment"]["id"], given["deployment"]["text"])

    def _publish(self, clone: Clone, name: str, text: str) -> dict[str, Any]:
        folder = PurePosixPath(self._task.args["folder"], "deployments")
        base, branch = clone.default_branch(), f"mnemose/deployments/{name}"
        if base == branch:
            raise AnsibleActionFail(f"the repository has {branch} checked out; switch it to its default branch")
        head, tip = clone.tip(base), clone.tip(branch)
        parents = [head]
        if tip and not clone.is_ancestor(tip, head):
            # After a squash or a rebase the branch is merged in all but its history, which the new commit joins.
            is_merged = clone.record(tip, folder, name) == clone.record(head, folder, name)
            parents = [head, tip] if is_merged else [tip]
        path, before = clone.record(parents[0], folder, name)
        title = f"{'Declare' if clone.record(head, folder, name)[1] is None else 'Change'} the deployment {name}"
        result = {"branch": branch, "base": base, "title": title}
        if before == text.encode():
            return result | {"branch": base if parents[0] == head else branch}
        if not self._task.check_mode:
            message = f"{title}\n\nPublished by the command {self._task.args['command']}.\n"
            commit = clone.commit(parents, path, text.encode(), message)
            clone.git("push", "--quiet", "origin", f"{commit}:refs/heads/{branch}")
        sides = {"before": (before or b"").decode(errors="replace"), "after": text}
        return result | {"changed": True, "diff": {**sides, "before_header": path, "after_header": f"{branch}:{path}"}}


class Clone:
    def __init__(self, url: str, folder: str) -> None:
        self.folder = folder
        self.git("clone", "--quiet", "--bare", "--no-tags", "--template=", "--origin=origin", "--", url, ".")

    def git(self, *arguments: str, given: bytes = b"", may_fail: bool = False) -> bytes:
        done = subprocess.run(
            ["git", "-c", "core.hooksPath=/dev/null", "-c", "safe.bareRepository=all", *arguments],
            input=given,
            capture_output=True,
            cwd=self.folder,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1"},
            check=False,
        )
        if done.returncode and not may_fail:
            raise AnsibleActionFail(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def line(self, *arguments: str, given: bytes = b"", may_fail: bool = False) -> str:
        return self.git(*arguments, given=given, may_fail=may_fail).decode().strip()

    def default_branch(self) -> str:
        branch = self.line("symbolic-ref", "--quiet", "HEAD", may_fail=True).removeprefix("refs/heads/")
        if not branch or not self.tip(branch):
            raise AnsibleActionFail("the repository has no default branch with a commit; commit and push the project")
        return branch

    def tip(self, branch: str) -> str:
        return self.line("rev-parse", "--quiet", "--verify", f"refs/heads/{branch}", may_fail=True)

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.line("merge-base", commit, of, may_fail=True) == commit

    def record(self, commit: str, folder: PurePosixPath, name: str) -> tuple[str, bytes | None]:
        """The file that declares the deployment and its content, or else the file that is to."""
        usual, paths = str(folder / f"{name}.yaml"), []
        for entry in self.git("ls-tree", "-r", "-z", commit, "--", str(folder)).split(b"\0")[:-1]:
            fields, path = entry.split(b"\t", 1)
            mode, _, blob = fields.split()
            paths.append(os.fsdecode(path))
            if mode in FILE_MODES and path.lower().endswith((b".yaml", b".yml")):
                content = self.git("cat-file", "blob", blob.decode())
                declared = _declarations(content)
                if declared == [("Deployment", name)]:
                    return paths[-1], content
                if ("Deployment", name) in declared:
                    raise AnsibleActionFail(f"{paths[-1]} declares more than {name}; move {name} to a file of its own")
        if str(folder) in paths:
            raise AnsibleActionFail(f"{folder} is not a folder in the repository; make it one")
        if usual in paths:
            raise AnsibleActionFail(f"{usual} holds something other than the deployment {name}; rename that file")
        return usual, None

    def commit(self, parents: list[str], path: str, content: bytes, message: str) -> str:
        for key, value in IDENTITY.items():
            if not self.line("config", key, may_fail=True):
                self.git("config", key, value)
        blob = self.line("hash-object", "-w", "--no-filters", "--stdin", given=content)
        self.git("read-tree", parents[0])
        self.git("update-index", "--add", "--cacheinfo", "100644", blob, path)
        options = [word for parent in parents for word in ("-p", parent)]
        return self.line("commit-tree", *options, self.line("write-tree"), given=message.encode())


def _declarations(content: bytes) -> list[tuple[object, object]]:
    """The kind and name of each document. Every scalar is read as text, so a deployment may be named `no`."""
    try:
        documents = [document for document in yaml.load_all(content, yaml.BaseLoader) if document]
    except yaml.YAMLError:
        return []
    return [(each.get("kind"), each.get("name")) if isinstance(each, dict) else (None, None) for each in documents]
