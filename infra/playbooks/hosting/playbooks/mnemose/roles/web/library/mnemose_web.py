"""A deployment's host in nginx. What it was last given stays on the server, so a later task changes one thing."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from ansible.module_utils import mnemose_acme as certificates
from ansible.module_utils import mnemose_nginx as nginx
from ansible.module_utils.mnemose_host import Host, HostError, run_module
from ansible.module_utils.mnemose_site import Site, memory_of, recall, remember, render, render_challenges


def settings_of(deployment: str, suffix: str = "") -> Path:
    return nginx.ROOT / "conf.d" / f"mnemose-{deployment}{suffix}.conf"


def publish(host: Host, site: Site, drain_seconds: int = 0) -> None:
    before = recall(site.deployment)
    site = replace(site, last_retention_date=site.retention_date or (before and before.last_retention_date))
    files = {
        settings_of(site.deployment): render(site, nginx.has_ipv6()),
        settings_of(site.deployment, ".challenges"): None,
    }
    # It is remembered last, so a run that was cut short before the reload is made good.
    nginx.apply(host, files, site.domain, drain_seconds, is_due=before != site)
    if host.acts:
        remember(site)


def get_certificate(host: Host, site: Site, folder: Path, acme: dict[str, str]) -> None:
    """Whatever was being served goes on until the certificate is there."""
    before, challenges = recall(site.deployment), settings_of(site.deployment, ".challenges")
    if host.acts:
        if before is None or before.domain != site.domain:
            nginx.apply(host, {challenges: render_challenges(site.domain, nginx.has_ipv6())}, site.domain)
        host.start(nginx.UNIT, held=[nginx.UNIT])
    try:
        certificates.obtain(host, folder, site.domain, acme)
    except HostError:
        nginx.apply(host, {challenges: None}, None)
        raise


def present(host: Host, site: Site, acme: dict[str, str] | None) -> None:
    if not re.fullmatch(r"\d+[kKmMgG]?", site.max_body_size):
        raise HostError(f"web_max_body_size is written like 25m, and not {site.max_body_size!r}")
    host.install("nginx", holding=[nginx.UNIT])
    nginx.remove_welcome_page(host)
    folder = None
    if acme:
        host.install("certbot")
        folder = certificates.folder_for(site.deployment, site.domain, acme["directory"])
        if not (folder / "fullchain.pem").exists():
            get_certificate(host, site, folder, acme)
        certificates.keep_renewing(host, acme["ca_bundle"])
    publish(host, replace(site, certificate=folder and str(folder)))
    host.start(nginx.UNIT, held=[nginx.UNIT])
    certificates.remove_all_but(host, site.deployment, folder)


def absent(host: Host, deployment: str) -> None:
    files = dict.fromkeys([settings_of(deployment), settings_of(deployment, ".challenges")])
    if any(path.exists() for path in files):
        nginx.apply(host, files, None)
    certificates.remove_all_but(host, deployment, None)
    host.write(memory_of(deployment), None)


def converge(host: Host, deployment: str, state: str, **given: Any) -> None:
    if state == "absent":
        absent(host, deployment)
    elif state == "present":
        site = Site(deployment, given["domain"], given["upstream"], given["max_body_size"])
        present(host, site, given["acme"] if given["tls"] else None)
    elif (site := recall(deployment)) is None:
        # A first provisioning rolls the application out before there is a host to route.
        if state == "suspended":
            raise HostError(f"nginx has no host for {deployment}; provision it again")
    elif state == "routed":
        publish(host, replace(site, drained=given["drained"]), given["drain_seconds"] if given["drained"] else 0)
    elif state == "resumed":
        publish(host, replace(site, retention_date=None))
    else:
        publish(host, replace(site, retention_date=given["retention_date"] or site.last_retention_date))


if __name__ == "__main__":
    run_module(
        converge,
        deployment={"required": True},
        state={"choices": ["present", "routed", "suspended", "resumed", "absent"], "required": True},
        domain={},
        upstream={"type": "dict"},
        max_body_size={},
        tls={"type": "bool"},
        acme={"type": "dict"},
        drained={"type": "list", "elements": "str", "default": []},
        drain_seconds={"type": "int", "default": 0},
        retention_date={},
    )
