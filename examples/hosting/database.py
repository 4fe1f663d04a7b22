"""The connection that DATABASE_URL describes."""

import os
from urllib.parse import unquote, urlsplit

from pg8000.native import Connection


def connect() -> Connection:
    url = urlsplit(os.environ["DATABASE_URL"])
    return Connection(
        user=unquote(url.username or ""),
        password=unquote(url.password or ""),
        host=url.hostname,
        port=url.port or 5432,
        database=unquote(url.path.removeprefix("/")),
        timeout=5,
    )
