"""Asks this server's nginx for a deployment's domain, and fails unless the answer is the one expected."""

from __future__ import annotations

import socket
import ssl
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import quote

from ansible.module_utils.mnemose_host import Host, HostError, run_module
from ansible.module_utils.mnemose_site import Site, notice, recall

NO_UPSTREAM = (502, 503, 504)


def ask(site: Site, path: str) -> tuple[int, str]:
    link = socket.create_connection(("127.0.0.1", 443 if site.certificate else 80), timeout=20)
    if site.certificate:
        # Trusting the issuer checks the name and the dates, whoever the authority is.
        context = ssl.create_default_context(cafile=Path(site.certificate, "chain.pem"))
        context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
        link = context.wrap_socket(link, server_hostname=site.domain)
    with link:
        connection = HTTPConnection(site.domain)
        connection.sock = link
        connection.request("GET", quote(path, safe="/?&=%:@+,;"))
        answer = connection.getresponse()
        return answer.status, answer.read(4096).decode(errors="replace")


def check(_host: Host, deployment: str, domain: str, expected: str) -> None:
    site = recall(deployment)
    if site is None or site.domain != domain:
        raise HostError(f"nginx has no host for {domain}")
    health = site.upstream["health"]
    try:
        status, page = ask(site, health or "/")
    except (OSError, HTTPException) as error:
        raise HostError(f"nginx does not answer for {domain}: {error}") from error
    if expected == "notice":
        if (status, page) != (503, notice(site)):
            raise HostError(f"{domain} answers {status}, and not with the notice")
    elif status in NO_UPSTREAM or (health and status // 100 != 2):
        raise HostError(f"{domain}{health or '/'} answers {status}")
    elif site.drained:
        raise HostError(f"{', '.join(site.drained)} is still out of the upstream")


if __name__ == "__main__":
    run_module(
        check,
        deployment={"required": True},
        domain={"required": True},
        expected={"choices": ["application", "notice"], "required": True},
    )
