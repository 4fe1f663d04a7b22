"""A deployment's host in nginx, and the text of its settings."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ansible.module_utils.mnemose_host import NOTICE, HostError, read, store

FORMAT = 1
CHALLENGES = "/var/lib/mnemose-acme"
OWN_SETTINGS = "/etc/nginx/mnemose"


@dataclass
class Site:
    deployment: str
    domain: str
    upstream: dict[str, Any]
    max_body_size: str
    certificate: str | None = None
    drained: list[str] = field(default_factory=list)
    retention_date: str | None = None
    # It outlasts the notice, since a reactivation that fails puts that back and is given no date.
    last_retention_date: str | None = None


def memory_of(deployment: str) -> Path:
    return Path("/etc/mnemose/web", f"{deployment}.json")


def recall(deployment: str) -> Site | None:
    fields = json.loads(read(memory_of(deployment)) or "null")
    if fields and fields.pop("format") != FORMAT:
        raise HostError(f"{memory_of(deployment)} was written by newer playbooks")
    return fields and Site(**fields)


def remember(site: Site) -> None:
    if recall(site.deployment) != site:
        store(memory_of(site.deployment), json.dumps({"format": FORMAT, **asdict(site)}))


def notice(site: Site) -> str:
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        f"<title>{site.deployment}</title><h1>{site.deployment}</h1>"
        f"<p>Suspended. Retained until {site.retention_date}.</p></html>"
    )


def _listen(port: str, has_ipv6: bool) -> list[str]:
    return [f"listen {address}{port};" for address in (("", "[::]:") if has_ipv6 else ("",))]


def _block(head: str, lines: list[str]) -> list[str]:
    return [f"{head} {{", *(f"  {line}" for line in lines), "}"]


def _text(lines: list[str]) -> str:
    return NOTICE + "\n".join(lines) + "\n"


def _plain_server(domain: str, has_ipv6: bool, answer: list[str], more: list[str]) -> list[str]:
    """Whatever else it does, it answers ACME's challenges."""
    return _block(
        "server",
        [
            *_listen("80", has_ipv6),
            f"server_name {domain};",
            "server_tokens off;",
            *more,
            *_block("location ^~ /.well-known/acme-challenge/", [f"root {CHALLENGES};", "try_files $uri @rest;"]),
            *_block("location @rest", answer),
            *_block("location /", answer),
        ],
    )


def _upstream(site: Site) -> list[str]:
    servers = site.upstream["servers"]
    # With every server drained there is nowhere better to send a request.
    serving = [address for name, address in servers.items() if name not in site.drained] or servers.values()
    places = [f"[{address}]" if ":" in address else address for address in sorted(serving)]
    lines = [f"server {place}:{site.upstream['port']} max_fails=3 fail_timeout=5s;" for place in places]
    return _block(f"upstream mnemose-{site.deployment}", lines)


def render(site: Site, has_ipv6: bool) -> str:
    if site.retention_date:
        lines, more = [], ["client_max_body_size 0;"]
        answer = [
            "types { }",
            "default_type text/html;",
            "add_header Retry-After 3600 always;",
            "add_header Cache-Control no-store always;",
            f"return 503 '{notice(site)}';",
        ]
    else:
        lines = _upstream(site)
        answer = [f"proxy_pass http://mnemose-{site.deployment};"]
        more = [
            f"client_max_body_size {site.max_body_size};",
            "proxy_http_version 1.1;",
            "proxy_connect_timeout 3s;",
            "proxy_next_upstream error timeout;",
            "proxy_set_header Host $host;",
            "proxy_set_header X-Real-IP $remote_addr;",
            "proxy_set_header X-Forwarded-For $remote_addr;",
            "proxy_set_header X-Forwarded-Host $host;",
            "proxy_set_header X-Forwarded-Proto $scheme;",
            'proxy_set_header Forwarded "";',
            "proxy_set_header Upgrade $http_upgrade;",
            "proxy_set_header Connection $mnemose_connection;",
            f"include {OWN_SETTINGS}/{site.deployment}/*.conf;",
        ]
    if not site.certificate:
        return _text(lines + _plain_server(site.domain, has_ipv6, answer, more))
    secure = [
        *_listen("443 ssl", has_ipv6),
        f"server_name {site.domain};",
        "server_tokens off;",
        f"ssl_certificate {site.certificate}/fullchain.pem;",
        f"ssl_certificate_key {site.certificate}/privkey.pem;",
        "ssl_protocols TLSv1.2 TLSv1.3;",
        *more,
        *_block("location /", answer),
    ]
    redirect = [f"return 308 https://{site.domain}$request_uri;"]
    plain = _plain_server(site.domain, has_ipv6, redirect, ["client_max_body_size 0;"])
    return _text(lines + plain + _block("server", secure))


def render_challenges(domain: str, has_ipv6: bool) -> str:
    """For a domain that has yet to get its certificate."""
    return _text(_plain_server(domain, has_ipv6, ["return 444;"], []))


def render_shared(theirs: str, has_tls: bool, has_ipv6: bool) -> str:
    """Leaves out what the team's own settings have, since nginx refuses to be told twice."""
    theirs = re.sub(r"#.*", "", theirs)
    lines = _block("map $http_upgrade $mnemose_connection", ["default upgrade;", '"" close;'])
    if "server_names_hash_bucket_size" not in theirs:
        lines.append("server_names_hash_bucket_size 512;")

    def lacks_default(port: int) -> bool:
        return not re.search(rf"\blisten\s+(\S+:)?{port}\s[^;]*\bdefault(_server)?\b", theirs)

    nothing = ["server_tokens off;", "return 444;"]
    if lacks_default(80):
        lines += _block("server", [*_listen("80 default_server", has_ipv6), *nothing])
    if has_tls and lacks_default(443):
        refusal = ["ssl_protocols TLSv1.2 TLSv1.3;", "ssl_reject_handshake on;"]
        lines += _block("server", [*_listen("443 ssl default_server", has_ipv6), *refusal, *nothing])
    return _text(lines)
