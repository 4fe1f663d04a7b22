"""What the application's modules spare on a server. A temporary folder stands in for it, and a mock for systemd."""

import hashlib
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import server_roles  # noqa: F401
from application_role import ROLE

sys.modules["ansible.module_utils"].__path__.append(str(ROLE / "module_utils"))
sys.path.append(str(ROLE / "library"))

import application_components as components  # noqa: E402
import application_home as home  # noqa: E402
import application_release as release  # noqa: E402
import application_removal as removal  # noqa: E402
from ansible.module_utils import application_layout  # noqa: E402
from ansible.module_utils.application_change import Change, Refusal, names_in, store  # noqa: E402
from ansible.module_utils.application_units import component_unit, quoted  # noqa: E402

COMPONENT = {"name": "worker", "servers": ["one"], "command": ["work"]}
RECORD = {"name": "never-a-user", "env": {}, "components": [COMPONENT]}


class Server(unittest.TestCase):
    def setUp(self) -> None:
        root = self.enterContext(tempfile.TemporaryDirectory())
        self.enterContext(mock.patch.object(application_layout, "Path", lambda *parts: Path(root + "/".join(parts))))
        for module in (application_layout, removal):
            self.enterContext(mock.patch.object(module, "UNITS", Path(root, "units")))
        self.layout = application_layout.Layout(RECORD, "one")

    def remove(self, server: str, state: str) -> bool:
        change = Change(check_mode=False)
        removal.work({"record": RECORD, "server": server, "state": state, "keep": []}, change)
        return bool(change.diffs)

    def test_a_folder_that_is_not_ours_is_neither_taken_nor_removed(self) -> None:
        store(self.layout.releases / "theirs", "")
        with self.assertRaisesRegex(Refusal, "not this deployment's"):
            home.add_user(self.layout, Change(check_mode=True))
        self.assertEqual([self.remove("database", "pruned"), self.remove("one", "absent")], [False, False])
        self.assertEqual(names_in(self.layout.releases), ["theirs"])

    def test_our_folder_is_removed(self) -> None:
        store(self.layout.installed / "abc", "")
        self.remove("one", "absent")
        self.assertFalse(self.layout.home.exists())

    def test_no_secret_stays_after_a_teardown_or_a_move(self) -> None:
        layout = self.layout
        for server, state in (("one", "absent"), ("left", "pruned")):
            for path in (layout.app_env, layout.former_env, layout.masks, layout.settings / ".app.env.new"):
                store(path, "a secret")
            store(layout.services_env, "")
            self.remove(server, state)
            self.assertEqual(names_in(layout.settings), ["services.env"])

    def test_the_verification_of_a_teardown_notices_a_former_environment(self) -> None:
        store(self.layout.former_env, "a secret")
        change = Change(check_mode=True)
        removal.work({"record": RECORD, "server": "one", "state": "absent"}, change)
        self.assertEqual(change.diffs, [{"prepared": f"Remove {self.layout.former_env}\n"}])

    def test_pruning_spares_the_kept_releases_and_the_one_that_runs(self) -> None:
        for name in ("kept", "old", "running"):
            store(self.layout.releases / name / "app.py", "")
            store(self.layout.installed / name, "")
        self.layout.current.symlink_to("releases/running")
        removal.work({"record": RECORD, "server": "one", "state": "pruned", "keep": ["kept"]}, Change(check_mode=False))
        for folder in (self.layout.releases, self.layout.installed):
            self.assertEqual(names_in(folder), ["kept", "running"])

    def test_an_artifact_with_another_digest_is_deleted_unopened(self) -> None:
        store(self.layout.incoming, "altered")
        given = {"release": "abc", "sha256": hashlib.sha256(b"built").hexdigest()}
        with mock.patch.object(release, "run_job") as job, self.assertRaisesRegex(Refusal, "arrived with the digest"):
            release.install(self.layout, given, Change(check_mode=False))
        job.assert_not_called()
        self.assertEqual(names_in(self.layout.home), [])

    def test_a_mounted_disk_is_emptied_once(self) -> None:
        for path in (self.layout.installed / "abc", self.layout.storage / "uploads/photo"):
            store(path, "")
        with mock.patch("os.path.ismount", return_value=True):
            self.assertEqual([self.remove("one", "absent"), self.remove("one", "absent")], [True, False])
        self.assertEqual(list(self.layout.home.rglob("*")), [self.layout.storage])

    def test_going_back_does_not_restart_what_runs_on_a_former_secret(self) -> None:
        unit = component_unit(self.layout, COMPONENT, None)
        store(self.layout.unit_file("worker"), unit)
        store(self.layout.started / "worker", components.digest(self.layout, unit, "abc"))

        def is_spared(returning: bool) -> bool:
            with mock.patch.object(components, "is_up", return_value=True):
                return components.runs_as(self.layout, "worker", unit, {"release": "abc", "returning": returning})

        self.assertTrue(is_spared(returning=False))
        store(self.layout.app_env, 'TOKEN="wrong"\n')
        self.assertEqual([is_spared(returning=False), is_spared(returning=True)], [False, True])
        (self.layout.started / "worker").unlink()
        self.assertFalse(is_spared(returning=True))

    def test_a_job_gets_a_percent_sign_as_it_is(self) -> None:
        self.assertEqual(quoted("https_proxy=http://a:b%40c@proxy"), '"https_proxy=http://a:b%40c@proxy"')
