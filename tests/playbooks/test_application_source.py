"""From a ref to an artifact, with real repositories."""

import io
import os
import pwd
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import application_role  # noqa: F401
from module_utils.application_build import build, check_builder, pack
from module_utils.application_change import Refusal
from module_utils.application_git import export, resolve


class Repository(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch.dict(os.environ, GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1"))
        self.origin = self.folder / "it's a #repository"
        self.origin.mkdir()
        self.git("init", "--initial-branch=main")
        self.first = self.commit({"uv.lock": "", "app.py": "first"})
        self.second = self.commit({"app.py": "second"})

    def git(self, *arguments: str) -> str:
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
        return subprocess.run(command, cwd=self.origin, capture_output=True, text=True, check=True).stdout.strip()

    def commit(self, files: dict[str, str]) -> str:
        for name, text in files.items():
            (self.origin / name).parent.mkdir(parents=True, exist_ok=True)
            (self.origin / name).write_text(text)
        self.git("add", "--", *files)
        self.git("commit", "--message=Change")
        return self.git("rev-parse", "HEAD")

    def artifact(self, commit: str, path: str = ".", script: str | None = None) -> Path:
        scratch = Path(tempfile.mkdtemp(dir=self.folder))
        files = scratch / "source.tar"
        time = export(str(self.origin), commit, path, scratch / "git", files)
        if script:
            build("nobody", ["sh", "-c", script], path, {}, files, scratch / "built.tar")
            files, path = scratch / "built.tar", "."
        pack(files, path, "python", time, scratch / "artifact")
        return scratch / "artifact"


def contents(artifact: Path) -> dict[str, str]:
    with tarfile.open(artifact) as archive:
        return {
            each.name: f"-> {each.linkname}" if each.issym() else archive.extractfile(each).read().decode()
            for each in archive
            if not each.isdir()
        }


class Refs(Repository):
    def test_each_kind_of_ref_gives_its_commit(self) -> None:
        self.git("tag", "light", self.first)
        self.git("tag", "--annotate", "--message=One", "v1", self.first)
        self.git("branch", "old/main", self.first)
        for ref in ("light", "v1", "old/main", self.first, self.first.upper(), self.git("rev-parse", "v1")):
            self.assertEqual(resolve(str(self.origin), ref), self.first, ref)
        self.assertEqual(resolve(str(self.origin), "main"), self.second)

    def test_a_name_of_both_a_branch_and_a_tag_must_be_spelled_out(self) -> None:
        self.git("tag", "main", self.first)
        with self.assertRaisesRegex(Refusal, "ambiguous; name refs/heads/main or refs/tags/main"):
            resolve(str(self.origin), "main")
        self.assertEqual(resolve(str(self.origin), "refs/tags/main"), self.first)

    def test_what_names_no_commit_is_refused(self) -> None:
        for ref in ("nowhere", self.first[:12], "0" * 39 + "1", self.git("rev-parse", "HEAD^{tree}")):
            with self.assertRaisesRegex(Refusal, "the repository has no", msg=ref):
                resolve(str(self.origin), ref)


class Artifacts(Repository):
    def test_it_holds_the_approved_commit_after_the_branch_has_moved(self) -> None:
        self.assertEqual(contents(self.artifact(self.first)), {"app.py": "first", "uv.lock": ""})

    def test_one_commit_gives_the_same_bytes_twice(self) -> None:
        self.assertEqual(self.artifact(self.first).read_bytes(), self.artifact(self.first).read_bytes())

    def test_a_path_gives_its_folder_whole_but_for_dependencies(self) -> None:
        files = {".gitattributes": "*.txt export-ignore", "a b/uv.lock": "", "a b/c.txt": "c", "a b/.venv/d": ""}
        self.assertEqual(contents(self.artifact(self.commit(files), "a b")), {"c.txt": "c", "uv.lock": ""})

    def test_an_incomplete_commit_is_refused(self) -> None:
        with self.assertRaisesRegex(Refusal, "has no elsewhere/uv.lock"):
            self.artifact(self.first, "elsewhere")
        with self.assertRaisesRegex(Refusal, "large is in Git LFS"):
            self.artifact(self.commit({"large": "version https://git-lfs.github.com/spec/v1\n"}))
        self.git("update-index", "--add", "--cacheinfo", f"160000,{self.first},vendor")
        with self.assertRaisesRegex(Refusal, "vendor is a submodule"):
            self.artifact(self.commit({"app.py": "third"}))

    def test_an_entry_that_leaves_the_release_is_refused(self) -> None:
        for name in ("../up", "/top", "link/through"):
            link = tarfile.TarInfo("link")
            link.type, link.linkname = tarfile.SYMTYPE, "elsewhere"
            with tarfile.open(self.folder / "built.tar", "w") as archive:
                archive.addfile(link)
                archive.addfile(tarfile.TarInfo(name), io.BytesIO())
            with self.assertRaisesRegex(Refusal, "outside the release", msg=name):
                pack(self.folder / "built.tar", ".", "python", 0, self.folder / "artifact")

    def test_a_build_user_who_is_missing_or_has_the_keys_is_refused(self) -> None:
        for user in ("no-such-builder", "root", pwd.getpwuid(os.geteuid()).pw_name):
            with self.assertRaisesRegex(Refusal, "sudo useradd", msg=user):
                check_builder(user)


@unittest.skipUnless(os.geteuid() == 0, "only root becomes another user without sudo")
class Builds(Repository):
    def test_a_build_is_another_user_with_none_of_the_environment(self) -> None:
        with mock.patch.dict(os.environ, SSH_AUTH_SOCK="agent", DEPLOY_TOKEN="token"):
            files = contents(self.artifact(self.first, script="id -un > user; env > variables; ln user twin"))
        self.assertEqual((files["user"], files["twin"], files["app.py"]), ("nobody\n", "nobody\n", "first"))
        names = {line.partition("=")[0] for line in files["variables"].splitlines()}
        self.assertEqual(names - {"PWD", "OLDPWD", "SHLVL", "_"}, {"HOME", "LANG", "PATH"})

    def test_a_link_to_a_file_of_the_executor_stays_a_link(self) -> None:
        private = self.folder / "private"
        private.write_text("only the executor reads this")
        files = contents(self.artifact(self.first, script=f"ln -s '{private}' link"))
        self.assertEqual(files["link"], f"-> {private}")

    def test_a_failed_build_shows_its_last_lines(self) -> None:
        with self.assertRaisesRegex(Refusal, "no compiler\nIt ended with status 3"):
            self.artifact(self.first, script="echo no compiler; exit 3")
