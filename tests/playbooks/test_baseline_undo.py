"""The script that the baseline's timer runs, in a temporary folder. Stand-ins for systemctl and nft note each call."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import server_roles  # noqa: F401

# isort: split
from ansible.module_utils import mnemose_undo as undo
from ansible.module_utils.mnemose_host import HostError, read, store


class Undo(unittest.TestCase):
    def setUp(self) -> None:
        self.top = top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for program in ("systemctl", "nft"):
            store(top / "bin" / program, f'#!/bin/sh\necho {program} "$@" >> {top}/calls\n', 0o755)
        pending = top / "pending"
        places = {"PENDING": pending, "SCRIPT": pending / "undo.sh", "CLAIM": pending / "connection"}
        self.enterContext(mock.patch.multiple(undo, **places, UNITS=top, NFT=top / "bin/nft", TABLE=top / "table"))
        self.host, self.files = mock.Mock(), [top / "table", top / "sshd.conf"]
        store(top / "table", "old")
        undo.arm(self.host, self.files, "first", 60)
        for file in self.files:
            store(file, "new")

    def fire(self, script: str) -> None:
        path = f"{self.top}/bin:{os.defpath}"
        subprocess.run(["/bin/sh", "-c", script], env={"PATH": path}, capture_output=True, check=True)

    def test_a_change_that_is_not_confirmed_is_put_back_and_can_then_not_be(self) -> None:
        self.host.run.assert_called_with("systemctl", "restart", undo.TIMER)
        self.fire(read(undo.SCRIPT))
        self.assertEqual([read(file) for file in self.files], ["old", None])
        reloads = [f"nft --file {self.top}/table", "systemctl try-reload-or-restart ssh.service"]
        self.assertEqual(read(self.top / "calls").splitlines()[:2], reloads)
        with self.assertRaisesRegex(HostError, "no new connection came in time"):
            undo.call_off(self.host, "second")

    def test_only_a_new_connection_confirms_it_even_as_the_timer_fires(self) -> None:
        script = read(undo.SCRIPT)
        with self.assertRaisesRegex(HostError, "proves nothing"):
            undo.call_off(self.host, "first")
        undo.call_off(self.host, "second")
        self.fire(script)
        self.assertEqual([read(file) for file in self.files], ["new", "new"])
