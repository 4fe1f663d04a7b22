"""A list of notes. Anyone may read it, and whoever has SECRET_KEY may add to it."""

import hmac
import json
import os
import socket
from collections.abc import Iterable
from http import HTTPStatus
from pathlib import Path
from wsgiref.types import StartResponse, WSGIEnvironment

from database import connect

# A release is unpacked in a folder that is named after its commit.
RELEASE = Path(__file__).resolve().parent.name
AUTHORIZATION = f"Bearer {os.environ['SECRET_KEY']}".encode()
LONGEST_NOTE = 1000

Answer = tuple[HTTPStatus, object]


def about(_request: WSGIEnvironment) -> Answer:
    return HTTPStatus.OK, {"release": RELEASE, "server": socket.gethostname()}


def health(_request: WSGIEnvironment) -> Answer:
    with connect() as database:
        database.run("SELECT FROM notes LIMIT 1")
    return HTTPStatus.OK, "healthy"


def list_notes(_request: WSGIEnvironment) -> Answer:
    with connect() as database:
        return HTTPStatus.OK, [text for [text] in database.run("SELECT text FROM notes ORDER BY id")]


def add_note(request: WSGIEnvironment) -> Answer:
    if not hmac.compare_digest(request.get("HTTP_AUTHORIZATION", "").encode("latin-1"), AUTHORIZATION):
        return HTTPStatus.FORBIDDEN, "send the token, as `Authorization: Bearer TOKEN`"
    body = request["wsgi.input"].read(LONGEST_NOTE + 1)
    if not 0 < len(body) <= LONGEST_NOTE or b"\0" in body:
        return HTTPStatus.BAD_REQUEST, f"a note is 1 to {LONGEST_NOTE} bytes of text"
    with connect() as database:
        [[number]] = database.run(
            "INSERT INTO notes (text) VALUES (:text) RETURNING id", text=body.decode(errors="replace")
        )
    print(f"added note {number}", flush=True)
    return HTTPStatus.CREATED, number


ROUTES = {"GET /": about, "GET /health": health, "GET /notes": list_notes, "POST /notes": add_note}


def application(request: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    route = ROUTES.get(f"{request['REQUEST_METHOD']} {request['PATH_INFO']}")
    status, answer = route(request) if route else (HTTPStatus.NOT_FOUND, "there is no such page")
    start_response(f"{status.value} {status.phrase}", [("Content-Type", "application/json")])
    return [json.dumps(answer).encode()]
