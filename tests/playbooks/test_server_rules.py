"""Who may reach what on a server, and what nginx is told."""

import struct
import unittest
from dataclasses import replace
from io import BufferedRWPair, BytesIO

import server_roles  # noqa: F401

# isort: split
import mnemose_access as access
import mnemose_firewall as firewall
from ansible.errors import AnsibleFilterError
from ansible.module_utils.mnemose_cluster import access_rules, lines_of_ours
from ansible.module_utils.mnemose_host import HostError, with_block
from ansible.module_utils.mnemose_listeners import parse
from ansible.module_utils.mnemose_nftables import ports_in
from ansible.module_utils.mnemose_sign_in import RefusedError, answer, sign_in
from ansible.module_utils.mnemose_site import Site, render, render_shared
from mnemose_postgresql import verifier, verifies
from mnemose_services import has_new_database, leaving_open, services_on

HOSTS = {
    "one": {"private_address": "192.0.2.1"},
    "two": {"ansible_facts": {"default_ipv4": {"address": "192.0.2.2"}}},
    "six": {"private_address": "2001:db8::6"},
    "lost": {},
}
SITE = Site("shop", "shop.example.com", {"servers": {"one": "127.0.0.1", "six": "2001:db8::6"}, "port": 8000}, "25m")


def record(*servers: str) -> dict:
    return {
        "name": "shop",
        "web": {"server": "one", "component": "web", "tls": False},
        "database": {"server": "one", "name": "shop"},
        "components": [{"name": "web", "servers": list(servers), "port": 8000}],
        "servers": [],
    }


class Reach(unittest.TestCase):
    def test_a_lone_server_needs_no_address_and_stays_on_loopback(self) -> None:
        here = services_on([record("one")], "one", {})
        self.assertEqual((here["address"], here["clients"]), ("", []))
        self.assertEqual(here["urls"], {"DATABASE_URL": "postgresql://shop:PASSWORD@127.0.0.1:5432/shop"})

    def test_the_database_admits_the_applications_servers_alone(self) -> None:
        rules = firewall.render(services_on([record("two", "six")], "one", HOSTS)["ports"])
        self.assertEqual(
            [line.removeprefix("add rule inet mnemose ") for line in rules.splitlines()[1:]],
            [
                "allowed tcp dport 80 accept",
                "allowed ip saddr 192.0.2.2 tcp dport 5432 accept",
                "allowed ip6 saddr 2001:db8::6 tcp dport 5432 accept",
                "guarded tcp dport 5432 reject with tcp reset",
            ],
        )

    def test_a_component_admits_the_web_server_alone(self) -> None:
        ports = services_on([record("two", "six")], "two", HOSTS)["ports"]
        self.assertEqual([(port["port"], port["clients"]) for port in ports], [(8000, ["192.0.2.1"])])

    def test_a_server_that_is_leaving_keeps_its_reach_during_the_move(self) -> None:
        self.assertEqual(services_on([record("one"), record("two")], "one", HOSTS)["clients"], ["192.0.2.2"])

    def test_a_server_that_has_left_the_inventory_is_given_no_reach(self) -> None:
        previous = {**record("gone", "two"), "web": {"server": "gone", "component": "web", "tls": False}}
        self.assertEqual(services_on([record("two"), previous], "one", HOSTS)["clients"], ["192.0.2.2"])
        ports = services_on([record("two"), previous], "two", HOSTS)["ports"]
        self.assertEqual([client for port in ports for client in port["clients"]], ["192.0.2.1"])

    def test_a_database_that_the_team_had_opened_is_not_closed(self) -> None:
        ports = services_on([record("two")], "one", HOSTS)["ports"]
        self.assertNotIn("reject", firewall.render(leaving_open(ports, True)))

    def test_a_server_with_no_address_is_named(self) -> None:
        with self.assertRaisesRegex(AnsibleFilterError, "private_address .* lost"):
            services_on([record("lost")], "one", HOSTS)


class Database(unittest.TestCase):
    def test_is_new_once_it_has_moved_or_been_added(self) -> None:
        now, elsewhere = record("one"), {"database": {"server": "gone", "name": "shop"}}
        self.assertEqual([has_new_database(now, previous) for previous in (elsewhere, {"name": "shop"})], [True, True])
        self.assertEqual([has_new_database(now, previous) for previous in (None, record("two"))], [False, False])
        self.assertFalse(has_new_database({"name": "shop"}, elsewhere))

    def test_deployments_leave_each_others_rules_and_the_teams_alone(self) -> None:
        theirs = 'hostssl "wiki" all 192.0.2.9/32 md5\n'
        shop = with_block(theirs, "mnemose:shop", access_rules("shop", []))
        both = with_block(shop, "mnemose:shop-2", access_rules("all", ["192.0.2.2"]))
        self.assertEqual(with_block(both, "mnemose:shop", access_rules("shop", [])), both)
        self.assertEqual(with_block(both, "mnemose:shop-2", []), shop)
        self.assertEqual(with_block(shop, "mnemose:shop", []), theirs)
        self.assertEqual(lines_of_ours(shop), access_rules("shop", []))

    def test_a_stored_password_is_known_again_whatever_its_salt(self) -> None:
        self.assertTrue(verifies(verifier("right", b"salt", 10), "right"))
        for stored in (verifier("wrong", b"salt", 10), "md5abc", None):
            self.assertFalse(verifies(stored, "right"))

    def test_a_challenge_is_answered_as_in_rfc_7677(self) -> None:
        nonce = b"r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0"
        given = answer("pencil", b"n=user,r=rOprNGfwEbeRWgbNEkqO", nonce + b",s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096")
        self.assertEqual(given, b"c=biws," + nonce + b",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=")

    def test_a_sign_in_counts_only_once_the_server_is_ready_for_a_query(self) -> None:
        def sign_in_to(*last: bytes) -> None:
            messages = (b"R\0\0\0\x0aSCRAM-SHA-256\0\0", b"R\0\0\0\x0br=x,s=c2FsdA==,i=1", b"R\0\0\0\0", *last)
            said = b"".join(each[:1] + struct.pack("!I", len(each) + 3) + each[1:] for each in messages)
            sign_in(BufferedRWPair(BytesIO(said), BytesIO()), "shop", "right", "shop")

        sign_in_to(b"ZI")
        with self.assertRaisesRegex(RefusedError, "^no such database$"):
            sign_in_to(b"ESFATAL\0Mno such database\0\0")
        with self.assertRaisesRegex(RefusedError, "closed"):
            sign_in_to()


class Ports(unittest.TestCase):
    def test_a_port_is_a_number_or_a_range_with_a_protocol(self) -> None:
        named = ports_in(" ".join(map(access.port_rule, [443, "53/udp", "70-71/tcp"])))
        self.assertEqual(named, {("tcp", 443), ("udp", 53), ("tcp", 70), ("tcp", 71)})

    def test_anything_else_is_refused(self) -> None:
        for entry in (0, 65536, "http", "80 accept", "9-8", "80/sctp", True, None):
            with self.subTest(entry), self.assertRaises(HostError):
                access.port_rule(entry)

    def test_only_a_listener_beyond_loopback_is_public(self) -> None:
        mapped = "0000000000000000FFFF00000100007F"
        rows = [("0100007F", "0A"), ("00000000", "0A"), (mapped, "0A"), ("0" * 32, "0A"), ("010200C0", "01")]
        table = "".join(f"\n0: {address}:0016 0:0 {state} 0:0 0:0 0 0 0 7" for address, state in rows)
        self.assertEqual([found.is_public for found in parse("tcp", table)], [False, True, False, True])


class Hosts(unittest.TestCase):
    def test_a_drained_server_leaves_the_upstream_unless_all_are_drained(self) -> None:
        self.assertNotIn("[2001:db8::6]:8000", render(replace(SITE, drained=["six"]), False))
        self.assertEqual(render(replace(SITE, drained=["one", "six"]), False), render(SITE, False))

    def test_the_notice_passes_nothing_on_and_still_answers_challenges(self) -> None:
        text = render(replace(SITE, certificate="/live", retention_date="2027-02-01"), False)
        self.assertNotRegex(text, "proxy_pass|upstream|include")
        self.assertIn("acme-challenge", text)

    def test_a_default_site_of_the_teams_is_not_given_a_twin(self) -> None:
        self.assertNotIn("listen 80", render_shared("listen [::]:80 default_server;", False, False))
        for theirs in ("# listen 80 default_server;", "listen 8080 default_server;", "listen 80;"):
            self.assertIn("listen 80 default_server", render_shared(theirs, False, False))
