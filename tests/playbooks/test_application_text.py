"""What is written for systemd, and what is reported."""

import json
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import application_role  # noqa: F401
import report
from module_utils.application_change import Refusal
from module_utils.application_layout import Layout
from module_utils.application_masks import masker, passwords_in
from module_utils.application_units import component_unit, endpoint, environment_file


def unit_on(server: str, command: list[str], address: str | None = "192.0.2.2") -> str:
    component = {"name": "web", "servers": ["one", "two"], "command": command, "port": 8000}
    record = {"name": "shop", "env": {}, "components": [component], "web": {"server": "one", "component": "web"}}
    return component_unit(Layout(record, server), component, address)


class Units(unittest.TestCase):
    def test_only_host_and_port_are_filled_in(self) -> None:
        unit = unit_on("one", ["serve", "${HOST}:${PORT}", "$PORT ${HOME} %h", 'a"b\\c', ";", ""])
        self.assertIn(r'"serve" "127.0.0.1:8000" "$$PORT $${HOME} %%h" "a\x22b\x5cc" ";" ""' + "\n", unit)

    def test_it_leaves_loopback_only_for_an_nginx_elsewhere(self) -> None:
        self.assertEqual(endpoint(unit_on("one", ["serve"])), ("127.0.0.1", 8000))
        self.assertEqual(endpoint(unit_on("two", ["serve"])), ("192.0.2.2", 8000))
        with self.assertRaisesRegex(Refusal, "private_address"):
            unit_on("two", ["serve"], None)

    def test_a_value_cannot_end_its_quotes(self) -> None:
        self.assertEqual(environment_file({"A": 'x"\nB=$y%h`\\'}), 'A="x\\"\nB=\\$y%h\\`\\\\"\n')

    def test_a_value_that_systemd_would_drop_is_refused_by_its_name(self) -> None:
        for value in ("a\0b", "\uffff", "\ufdd0"):
            with self.assertRaisesRegex(Refusal, "^TOKEN holds"):
                environment_file({"TOKEN": value})


class Reports(unittest.TestCase):
    def test_a_secret_is_masked_as_programs_print_it(self) -> None:
        mask = masker(['p@ss "wörd"', "first line\nsecond line", "ab", ""])
        for form in ('p@ss "wörd"', r"p@ss \"w\u00f6rd\"", "p%40ss+%22w%C3%B6rd%22", "second line", "ab"):
            self.assertEqual(mask(f"cab = {form}."), "cab = ***.")

    def test_the_passwords_of_services_are_found(self) -> None:
        urls = 'DATABASE_URL=postgresql://shop:a%2Fb@127.0.0.1:5432/shop\nREDIS_URL="redis://:cd@[::1]:6380/0"\n'
        self.assertEqual(passwords_in(urls), ["a/b", "cd"])

    def test_a_line_is_masked_before_it_is_cut_even_if_it_is_not_text(self) -> None:
        start = b"\xff" + b"x" * (report.MAX_LINE - 5)
        entry = {"_SYSTEMD_UNIT": "u", "__REALTIME_TIMESTAMP": "1500000", "MESSAGE": list(start + b"sesame-123")}
        [line] = report.log_lines(json.dumps(entry), {"web": "u"}, masker(["sesame-123"]))
        self.assertEqual((line["at"], line["component"]), ("1970-01-01T00:00:01.500000+00:00", "web"))
        self.assertTrue(line["text"].endswith("x***"))

    def test_a_large_report_keeps_its_newest_lines(self) -> None:
        logs = [{"text": f"{number}" + "€" * 999} for number in range(100)]
        body = report.body_of({"modules": {f"package-{number}": "1" * 40 for number in range(400)}}, logs)
        self.assertLessEqual(len(body), 64 * 1024)
        self.assertEqual(json.loads(body)["logs"][-1], logs[-1])
        self.assertLess(len(json.dumps(json.loads(body)["modules"], separators=(",", ":"))), 8 * 1024)

    def test_two_reports_in_one_second_have_rising_timestamps(self) -> None:
        with tempfile.TemporaryDirectory() as folder, mock.patch("time.time", return_value=1000.5):
            self.assertEqual([report.next_timestamp(Path(folder, "last")) for _ in range(3)], [1000, 1001, 1002])
