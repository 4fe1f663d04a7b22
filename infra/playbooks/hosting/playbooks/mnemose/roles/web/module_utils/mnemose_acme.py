"""Certificates from certbot, kept and renewed apart from any of the team's own."""

from __future__ import annotations

import hashlib
import shutil
from pathlib import Path

from ansible.module_utils.mnemose_host import Host, HostError
from ansible.module_utils.mnemose_site import CHALLENGES

HOME = Path("/etc/mnemose/acme")
CERTBOT = ["/usr/bin/certbot", "--non-interactive", f"--config-dir={HOME}"]
RENEWAL = "mnemose-certificates"
TIMER_TEXT = """[Unit]
Description=Renew Mnemose's certificates twice a day

[Timer]
OnCalendar=00,12:00
RandomizedDelaySec=12h
Persistent=yes

[Install]
WantedBy=timers.target
"""


def folder_for(deployment: str, domain: str, directory: str) -> Path:
    """Another domain or another authority makes it another certificate."""
    return HOME / "live" / f"{deployment}.{hashlib.sha256(f'{domain} {directory}'.encode()).hexdigest()[:12]}"


def obtain(host: Host, folder: Path, domain: str, acme: dict[str, str]) -> None:
    if not host.announce(f"get a certificate for {domain} from {acme['directory']}, agreeing to its terms"):
        return
    Path(CHALLENGES).mkdir(exist_ok=True)
    status, output, errors = host.attempt(
        *CERTBOT,
        "certonly",
        "--webroot",
        f"--webroot-path={CHALLENGES}",
        f"--cert-name={folder.name}",
        f"--domain={domain}",
        f"--server={acme['directory']}",
        "--agree-tos",
        "--no-eff-email",
        f"--email={acme['email']}" if acme["email"] else "--register-unsafely-without-email",
        environment={"REQUESTS_CA_BUNDLE": acme["ca_bundle"]} if acme["ca_bundle"] else {},
    )
    if status != 0:
        raise HostError(
            f"no certificate was issued for {domain}; its DNS must lead to port 80 of this server, "
            f"or the record must say `tls: false`. certbot said: {(output + errors).strip()[-1500:]}"
        )


def keep_renewing(host: Host, ca_bundle: str) -> None:
    trust = f'Environment="REQUESTS_CA_BUNDLE={ca_bundle.replace("%", "%%")}"\n' if ca_bundle else ""
    renew = f'{" ".join(CERTBOT)} renew --no-random-sleep-on-renew --deploy-hook "systemctl reload nginx"'
    host.write_unit(
        f"{RENEWAL}.service",
        f"[Unit]\nDescription=Renew Mnemose's certificates\n\n[Service]\nType=oneshot\n{trust}ExecStart={renew}\n",
    )
    host.write_unit(f"{RENEWAL}.timer", TIMER_TEXT)
    host.start(f"{RENEWAL}.timer")


def remove_all_but(host: Host, deployment: str, kept: Path | None) -> None:
    for folder in HOME.glob(f"live/{deployment}.*"):
        if folder != kept and host.announce(f"remove the certificate {folder}"):
            (HOME / "renewal" / f"{folder.name}.conf").unlink(missing_ok=True)
            shutil.rmtree(HOME / "archive" / folder.name, ignore_errors=True)
            shutil.rmtree(folder)
