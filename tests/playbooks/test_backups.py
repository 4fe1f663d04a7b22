"""A backup's copy, and a restore's exchange of volumes, in a temporary folder. A mock stands in for PostgreSQL."""

import hashlib
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import server_roles  # noqa: F401

# isort: split
import backup_copy
import backup_dump
from ansible.module_utils import backup_exchange, backup_postgres


class Copy(unittest.TestCase):
    """A teardown or a restore stops if the finding has an `error`."""

    def setUp(self) -> None:
        self.copy = Path(self.enterContext(tempfile.TemporaryDirectory()), "backup")
        partial = self.copy.with_suffix(".partial")
        partial.mkdir()
        (partial / "database.dump").write_bytes(b"rows")
        part = {"file": "database.dump", "sha256": hashlib.sha256(b"rows").hexdigest(), "tables": {"notes": 1}}
        self.digest = self.finding(seal={"database": part, "volumes": {}})["sha256"]

    def finding(self, **arguments: object) -> dict:
        action = backup_copy.ActionModule()
        action._task = SimpleNamespace(args={"path": str(self.copy), **arguments})
        return action.run()["finding"]

    def test_a_whole_one_passes(self) -> None:
        self.assertNotIn("error", self.finding(sha256=self.digest))

    def test_a_dump_that_is_cut_off_or_missing_does_not(self) -> None:
        (self.copy / "database.dump").write_bytes(b"row")
        self.assertIn("database.dump was cut off or altered", self.finding(sha256=self.digest)["error"])
        (self.copy / "database.dump").unlink()
        self.assertIn("this executor has no", self.finding(sha256=self.digest)["error"])

    def test_a_manifest_that_was_altered_does_not(self) -> None:
        manifest = self.copy / "manifest.json"
        manifest.write_text(manifest.read_text() + "\n")
        self.assertIn("is not the one that was stored", self.finding(sha256=self.digest)["error"])


class Dump(unittest.TestCase):
    def test_a_database_with_no_table_is_passed_over_only_if_that_is_allowed(self) -> None:
        def take(if_empty: str) -> dict:
            params = {"name": "shop", "deployment": "shop", "if_empty": if_empty}
            return backup_dump.take(SimpleNamespace(params=params, check_mode=False))

        with mock.patch.multiple(backup_postgres, require_own=lambda *_: {}, sql=lambda *_: ""):
            self.assertEqual(take("skip"), {"empty": True})
            with self.assertRaisesRegex(backup_postgres.PostgresError, "has no table"):
                take("fail")


class Volumes(unittest.TestCase):
    def setUp(self) -> None:
        root = self.enterContext(tempfile.TemporaryDirectory())
        self.enterContext(mock.patch.object(backup_exchange, "Path", lambda *parts: Path(root + "/".join(parts))))
        self.enterContext(mock.patch("os.sync"))
        self.volumes = backup_exchange.Volumes("shop", "command", ["uploads"])
        self.uploads = self.volumes.storage / "uploads"
        (self.volumes.incoming / "uploads").mkdir(parents=True)
        (self.volumes.incoming / "uploads/photo").touch()

    def test_one_that_was_deleted_is_restored_and_an_undo_leaves_it_empty(self) -> None:
        self.volumes.check()
        self.volumes.swap()
        self.assertTrue((self.uploads / "photo").exists())
        # It counts only root's folder as its own, and the tests need not run as root.
        with mock.patch.object(self.volumes, "is_swapped", return_value=True):
            self.volumes.undo()
        self.assertEqual(list(self.volumes.storage.rglob("*")), [self.uploads])

    def test_a_file_or_a_link_in_its_place_is_refused(self) -> None:
        for make in (self.uploads.touch, lambda: self.uploads.symlink_to("nowhere")):
            make()
            with self.assertRaisesRegex(OSError, "no folder can take its place"):
                self.volumes.check()
            self.uploads.unlink()
