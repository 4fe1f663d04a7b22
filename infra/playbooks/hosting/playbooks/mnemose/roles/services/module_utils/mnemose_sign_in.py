"""Signs in to PostgreSQL by SCRAM (RFC 5802), since an application's server need have no client."""

from __future__ import annotations

import hashlib
import hmac
import secrets
import struct
from base64 import b64decode, b64encode
from typing import IO

MECHANISM = b"SCRAM-SHA-256\0"
ASKS_FOR_SASL = struct.pack("!I", 10)
MAX_MESSAGE_BYTES = 64 * 1024


class RefusedError(Exception):
    """The server answers, and does not let us in."""


def _send(stream: IO[bytes], kind: bytes, body: bytes) -> None:
    stream.write(kind + struct.pack("!I", len(body) + 4) + body)
    stream.flush()


def _receive(stream: IO[bytes], wanted: bytes) -> bytes:
    """Passes over messages of other kinds."""
    while len(head := stream.read(5)) == 5:
        kind, length = struct.unpack("!cI", head)
        if not 4 <= length <= MAX_MESSAGE_BYTES:
            raise RefusedError("what answers is not PostgreSQL")
        body = stream.read(length - 4)
        if kind == b"E":
            fields = {field[:1]: field[1:] for field in body.split(b"\0")}
            raise RefusedError(fields.get(b"M", b"").decode(errors="replace"))
        if kind == wanted:
            return body
    raise RefusedError("it closed the connection")


def answer(password: str, greeting: bytes, challenge: bytes) -> bytes:
    fields = dict(field.split(b"=", 1) for field in challenge.split(b","))
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), b64decode(fields[b"s"]), int(fields[b"i"]))
    key, final = hmac.digest(salted, b"Client Key", "sha256"), b"c=biws,r=" + fields[b"r"]
    signature = hmac.digest(hashlib.sha256(key).digest(), b",".join([greeting, challenge, final]), "sha256")
    return final + b",p=" + b64encode(bytes(left ^ right for left, right in zip(key, signature, strict=True)))


def sign_in(stream: IO[bytes], role: str, password: str, database: str) -> None:
    """Goes on until it could send a query: even a role or a database that does not exist is asked for a password."""
    _send(stream, b"", struct.pack("!HH", 3, 0) + f"user\0{role}\0database\0{database}\0\0".encode())
    request = _receive(stream, b"R")
    if not request.startswith(ASKS_FOR_SASL) or MECHANISM not in request:
        raise RefusedError("it does not ask for a password by SCRAM")
    greeting = b"n=,r=" + secrets.token_hex(18).encode()
    opening = b"n,," + greeting
    _send(stream, b"p", MECHANISM + struct.pack("!I", len(opening)) + opening)
    _send(stream, b"p", answer(password, greeting, _receive(stream, b"R")[4:]))
    _receive(stream, b"Z")
    _send(stream, b"X", b"")
