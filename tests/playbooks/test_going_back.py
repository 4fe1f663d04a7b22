"""What a rollback puts back, and what keeps a server in reach."""

import runpy
import sys
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace

import server_roles

# isort: split
from ansible.module_utils.mnemose_host import HostError
from mnemose_users import check_executor

ROLE = server_roles.TOP / "roles/application"
sys.modules["ansible.module_utils"].__path__.append(str(ROLE / "module_utils"))
home, components = (
    SimpleNamespace(**runpy.run_path(str(ROLE / f"library/application_{name}.py"))) for name in ("home", "components")
)


class FormerEnvironment(unittest.TestCase):
    def setUp(self):
        top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.layout = layout = SimpleNamespace(
            **{name: top / name for name in ("app_env", "former_env", "services_env", "installed", "started")},
            present_components=lambda: ["spared", "restarted"],
            unit_file=lambda name: top / name,
            current_release=lambda: "abc",
        )
        home.store(layout.app_env, "A=old\n")
        home.store(layout.started / "spared", components.digest(layout, "", "abc"))
        home.keep_former(layout, "A=new\n", "first")
        home.store(layout.app_env, "A=new\n")
        home.store(layout.started / "restarted", components.digest(layout, "", "abc"))

    def test_comes_back_and_only_what_ran_on_the_new_one_is_stale(self):
        for _ in range(2):
            components.revert(self.layout, {"command": "first"}, home.Change(False))
            self.assertEqual(self.layout.app_env.read_text(), "A=old\n")
            self.assertEqual(home.names_in(self.layout.started), ["spared"])

    def test_is_not_for_a_later_command(self):
        components.revert(self.layout, {"command": "second"}, home.Change(False))
        self.assertEqual(self.layout.app_env.read_text(), "A=new\n")


class ExecutorKeys(unittest.TestCase):
    def test_take_no_options(self):
        check_executor({"name": "deploy", "ssh_keys": ["ssh-ed25519 AAAA", "ecdsa-sha2-nistp256 AAAA"]})
        for options in ('command="true"', 'from="192.0.2.1"', "restrict", "cert-authority"):
            with self.assertRaisesRegex(HostError, "lock the executor out"):
                check_executor({"name": "deploy", "ssh_keys": [f"{options} ssh-ed25519 AAAA"]})
