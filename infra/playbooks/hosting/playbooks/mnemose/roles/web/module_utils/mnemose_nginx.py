"""Changes nginx's settings so that it either takes them all or keeps those that it had."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ansible.module_utils.mnemose_host import Host, HostError, read
from ansible.module_utils.mnemose_site import render_shared

ROOT = Path("/etc/nginx")
SHARED = ROOT / "conf.d/mnemose.conf"
WELCOME = ROOT / "sites-enabled/default"
UNIT = "nginx.service"
RELOAD_SECONDS = 20


def has_ipv6() -> bool:
    return Path("/proc/net/if_inet6").exists()


def wait_for(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.03)
    return True


def workers() -> dict[str, bool]:
    """For each worker process, whether it still takes new requests."""
    master, found = (read(Path("/run/nginx.pid")) or "").strip(), {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            title = (process / "cmdline").read_bytes()
            if title.startswith(b"nginx: worker") and f"\nPPid:\t{master}\n" in (process / "status").read_text():
                found[process.name] = b"shutting down" not in title
    return found


def reload(host: Host, drain_seconds: int) -> None:
    """A reload is only a signal. It has taken effect once new workers alone take requests."""
    old = workers()
    host.run("systemctl", "reload", UNIT)

    def has_switched() -> bool:
        taking = {worker for worker, takes in workers().items() if takes}
        return bool(taking) and not taking & old.keys()

    if not wait_for(has_switched, RELOAD_SECONDS):
        raise HostError("nginx kept its old settings; see /var/log/nginx/error.log")
    busy = {worker for worker, took in old.items() if took}
    wait_for(lambda: not busy & workers().keys(), drain_seconds)


def remove_welcome_page(host: Host) -> None:
    """Debian's default site answers for every unknown host. It stays if the team has made any use of it."""
    if not WELCOME.is_symlink() or not WELCOME.exists():
        return
    shipped = host.attempt("dpkg-query", "--show", "--showformat=${Conffiles}", "nginx-common")[1]
    is_as_shipped = hashlib.md5(WELCOME.read_bytes(), usedforsecurity=False).hexdigest() in shipped
    pages = {page.name for page in Path("/var/www/html").glob("*")} - {"index.nginx-debian.html"}
    if is_as_shipped and not pages and host.announce(f"remove {WELCOME}"):
        WELCOME.unlink()


def shared_text(files: dict[Path, str | None]) -> str:
    paths = {ROOT / "nginx.conf", *ROOT.glob("conf.d/*.conf"), *ROOT.glob("sites-enabled/*")} - {SHARED}
    texts = {**{path: read(path) for path in paths if path.is_file()}, **files}
    ours = {path: text or "" for path, text in texts.items() if path.name.startswith("mnemose-")}
    theirs = "\n".join(text or "" for path, text in texts.items() if path not in ours)
    return render_shared(theirs, any("listen 443" in text for text in ours.values()), has_ipv6())


def apply(
    host: Host, files: dict[Path, str | None], domain: str | None, drain_seconds: int = 0, is_due: bool = False
) -> None:
    files = {**files, SHARED: shared_text(files)}
    with host.restoring(*files):
        differences = [host.write(path, text) for path, text in files.items()]
        if (is_due or any(differences)) and host.acts:
            status, _, said = host.attempt("/usr/sbin/nginx", "-t")
            if status != 0:
                raise HostError(f"nginx refuses the settings, and keeps those that it had: {said.strip()}")
            if f'conflicting server name "{domain}"' in said:
                raise HostError(f"another of nginx's hosts has the name {domain}; remove that one")
            if host.is_active(UNIT):
                reload(host, drain_seconds)
