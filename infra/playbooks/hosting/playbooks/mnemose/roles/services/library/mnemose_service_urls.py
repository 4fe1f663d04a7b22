"""Writes services.env, which tells an application where its services are, or tries what it says."""

from __future__ import annotations

import socket
import ssl
import struct
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from ansible.module_utils.mnemose_host import Host, HostError, read, run_module, store
from ansible.module_utils.mnemose_sign_in import RefusedError, sign_in

PASSWORD = "PASSWORD"
TLS_REQUEST = struct.pack("!II", 8, 80877103)


def ask_redis(link: socket.socket, url: SplitResult) -> None:
    link.sendall(f"AUTH {url.password}\r\n".encode())
    if not link.recv(256).startswith(b"+OK"):
        raise RefusedError("it does not take the password")


def ask_postgresql(link: socket.socket, url: SplitResult) -> None:
    if url.query:
        link.sendall(TLS_REQUEST)
        if link.recv(1) != b"S":
            raise RefusedError("it has no TLS")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        link = context.wrap_socket(link)
    with link, link.makefile("rwb") as stream:
        sign_in(stream, url.username, url.password, url.path[1:])


def probe(path: Path, names: list[str]) -> None:
    written = dict(line.split("=", 1) for line in (read(path) or "").splitlines())
    for name in names:
        if name not in written:
            raise HostError(f"{path} has no {name}")
        url = urlsplit(written[name])
        place = f"{url.scheme} at {url.hostname}, port {url.port},"
        try:
            with socket.create_connection((url.hostname, url.port), timeout=10) as link:
                (ask_redis if url.scheme == "redis" else ask_postgresql)(link, url)
        except OSError as error:
            raise HostError(f"{place} cannot be reached: {error}") from error
        except RefusedError as error:
            raise HostError(f"{place} turns this server away: {error}") from error


def converge(
    host: Host, deployment: str, state: str, names: list[str], urls: dict[str, str], passwords: dict[str, str]
) -> None:
    path = Path("/etc/mnemose/apps", deployment, "services.env")
    if state == "reachable":
        probe(path, names)
    elif state == "absent":
        if path.exists() and host.announce(f"remove {path}"):
            path.unlink()
            if not any(path.parent.iterdir()):
                path.parent.rmdir()
    else:
        if host.acts and not all(passwords.get(name) for name in urls):
            raise HostError("a service's server has not given its password; see why that server failed")
        text = "".join(f"{name}={url.replace(PASSWORD, passwords.get(name, ''))}\n" for name, url in urls.items())
        shown = [f"{name}={url}" for name, url in urls.items()]
        if read(path) != text and host.announce("\n".join([f"write {path}", *shown])):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            store(path, text, 0o600)


if __name__ == "__main__":
    run_module(
        converge,
        deployment={"required": True},
        state={"choices": ["present", "reachable", "absent"], "default": "present"},
        names={"type": "list", "elements": "str", "default": []},
        urls={"type": "dict", "default": {}},
        passwords={"type": "dict", "default": {}, "no_log": True},
    )
