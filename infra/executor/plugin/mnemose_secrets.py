"""Tells the executor of the secrets that only Ansible can decrypt, before anything can show them."""

from __future__ import annotations

import base64
import importlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml
from ansible.errors import AnsibleError
from ansible.parsing.vault import VaultLib
from ansible.plugins.loader import lookup_loader
from mnemose_channel import Channel

VAULT_HEADER = b"$ANSIBLE_VAULT;"
VAULT_TEXT = re.compile(rb"\$ANSIBLE_VAULT;[^\n]*\n(?:[ \t]*[0-9a-f]+[ \t\r]*(?:\n|\Z))+")
# The value in a line of a .env or an INI file.
ASSIGNED = re.compile(r"""^[ \t]*[\w .-]{1,128}=[ \t]*["']?([^=\s].*?)["']?\r?$""", re.MULTILINE)
SOPS = "ansible_collections.community.sops.plugins"
PASSWORD_LOOKUPS = ("password", "ansible.builtin.password")
NO_SECRETS = {"", "~", "null", "true", "false", "yes", "no"}
PIECE = 256 * 1024


class Secrets:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._told: set[str] = set()
        self._controller = os.getpid()

    def watch(self, loader: Any, repository: str) -> None:
        self._watch_vault()
        self._watch_sops()
        for lookup in {lookup_loader.get(name, class_only=True) for name in PASSWORD_LOOKUPS}:
            self._watch_passwords(lookup, repository)
        # A diff can show a secret that the playbook never reads, so all that can be opened is.
        passwords = loader._vault.secrets or []
        for _, password in passwords:
            self._tell(password.bytes.decode("utf-8", "replace"))
        for sealed, is_inline in _vault_texts(repository) if passwords else ():
            with suppress(Exception):
                content = loader._vault.decrypt(sealed)
                self._learn(content, whole=is_inline)

    def _watch_vault(self) -> None:
        decrypt = VaultLib.decrypt_and_get_vault_id

        def watched(*arguments: Any, **options: Any) -> Any:
            opened = decrypt(*arguments, **options)
            self._learn(opened[0])
            return opened

        VaultLib.decrypt_and_get_vault_id = watched

    def _watch_passwords(self, lookup: Any, repository: str) -> None:
        run = lookup.run
        write = run.__globals__["_write_password_file"]

        def write_to_last(path: bytes, content: str) -> None:
            is_new = not os.path.exists(path)
            if is_new and os.path.realpath(os.fsdecode(path)).startswith(os.path.realpath(repository) + os.sep):
                raise AnsibleError("this password would be lost with this copy of the repository; use an absolute path")
            write(path, content)

        run.__globals__["_write_password_file"] = write_to_last

        def watched(*arguments: Any, **options: Any) -> Any:
            passwords = run(*arguments, **options)
            for password in passwords:
                self._tell(str(password))
            return passwords

        lookup.run = watched

    def _watch_sops(self) -> None:
        """A community.sops of another shape raises here, and so no task starts."""
        try:
            sops = importlib.import_module(f"{SOPS}.module_utils.sops")
        except ImportError:
            return
        owner = sops.SopsRunner if hasattr(sops, "SopsRunner") else sops.Sops
        decrypt = owner.decrypt

        def watched(*arguments: Any, **options: Any) -> Any:
            content = decrypt(*arguments, **options)
            self._learn(content)
            return content

        owner.decrypt = watched
        # Its vars plugin may have run with the inventory.
        if plugin := sys.modules.get(f"{SOPS}.vars.sops"):
            for content in plugin.DECRYPTED.values():
                self._learn(content)

    def _learn(self, content: bytes | str, whole: bool = False) -> None:
        try:
            text = content.decode() if isinstance(content, bytes) else str(content)
        except UnicodeDecodeError:
            return self._tell(base64.b64encode(bytes(content)).decode())
        try:
            document = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        except yaml.YAMLError:
            document = None
        holds_variables = isinstance(document, (dict, list))
        for value in _leaves(document, set()) if holds_variables else ASSIGNED.findall(text):
            if value.lower() not in NO_SECRETS:
                self._tell(value)
        # What a task decrypts may be a file to copy, and then all of it is secret.
        if whole or not holds_variables or os.getpid() != self._controller:
            self._tell(text)

    def _tell(self, value: str) -> None:
        if value not in self._told:
            self._told.add(value)
            for start in range(0, len(value), PIECE):
                self._channel.send("secret", value=value[start : start + PIECE])


def _leaves(node: object, seen: set[int]) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, (dict, list)) and id(node) not in seen:
        seen.add(id(node))
        for child in node.values() if isinstance(node, dict) else node:
            yield from _leaves(child, seen)


def _vault_texts(repository: str) -> Iterator[tuple[bytes, bool]]:
    """Each encrypted text, and whether it is a string within a file."""
    for folder, _, names in os.walk(repository):
        for path in (os.path.join(folder, name) for name in names):
            if os.path.isfile(path):
                with open(path, "rb") as file:
                    content = file.read()
                for found in VAULT_TEXT.finditer(content) if VAULT_HEADER in content else ():
                    yield b"\n".join(line.strip() for line in found[0].splitlines()), found.start() > 0
