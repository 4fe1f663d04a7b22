"""On the executor: resolves a ref, or makes a commit's artifact."""

from __future__ import annotations

import hashlib
import shutil
import tempfile
from pathlib import Path, PurePosixPath
from typing import Any

from ansible.module_utils.application_build import build, check_builder, pack
from ansible.module_utils.application_change import Change, perform
from ansible.module_utils.application_git import export, resolve
from ansible.module_utils.basic import AnsibleModule


def work(given: dict[str, Any], change: Change) -> dict[str, Any]:
    if given["source"]["build"]:
        check_builder(given["build_user"])
    if given["ref"]:
        return {"commit": resolve(given["repository"], given["ref"])}
    if not change.will(f"Build {given['commit']}"):
        return {}
    folder = Path(tempfile.mkdtemp(prefix="mnemose-artifact-"))
    artifact = folder / "release.tar.gz"
    try:
        make(given, artifact)
    except BaseException:
        shutil.rmtree(folder)
        raise
    digest = hashlib.sha256()
    with artifact.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return {"folder": str(folder), "artifact": str(artifact), "sha256": digest.hexdigest()}


def make(given: dict[str, Any], artifact: Path) -> None:
    source, commit = given["source"], given["commit"]
    path = str(PurePosixPath(source.get("path", ".")))
    with tempfile.TemporaryDirectory(dir=artifact.parent) as scratch:
        files, built = Path(scratch, "source.tar"), Path(scratch, "built.tar")
        time = export(given["repository"], commit, path, Path(scratch, "git"), files)
        if source["build"]:
            environment = {**given["build_environment"], "RELEASE": commit}
            build(given["build_user"], source["build"], path, environment, files, built)
            files, path = built, "."
        pack(files, path, source["runtime"], time, artifact)


if __name__ == "__main__":
    ARGUMENTS = {
        "repository": {"required": True},
        "source": {"type": "dict", "required": True},
        "ref": {},
        "commit": {},
        "build_user": {"required": True},
        "build_environment": {"type": "dict", "default": {}},
    }
    perform(AnsibleModule(ARGUMENTS, required_one_of=[("ref", "commit")], supports_check_mode=True), work)
