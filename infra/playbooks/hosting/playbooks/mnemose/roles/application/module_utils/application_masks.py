"""Hides a deployment's secrets in its log lines. The reporter has a copy, so it uses only the standard library."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

SHORTEST = 4


def known_secrets(settings: Path) -> list[str]:
    """Former values are among them, since the journal outlasts a change of secret."""
    masks, services = settings / "masks.json", settings / "services.env"
    values = json.loads(masks.read_bytes())["values"] if masks.exists() else []
    return values + (passwords_in(services.read_text(encoding="utf-8")) if services.exists() else [])


def passwords_in(urls: str) -> list[str]:
    return [unquote(password) for password in re.findall(r"://[^:/@\s]*:([^@\s]+)@", urls)]


def masker(secrets: Iterable[str]) -> Callable[[str], str]:
    forms = set()
    for secret in secrets:
        forms.add(base64.b64encode(secret.encode()).decode())
        for part in {secret, *(line.strip() for line in secret.splitlines())}:
            escaped = [json.dumps(part), json.dumps(part, ensure_ascii=False), repr(part)]
            forms |= {part, quote(part), quote(part, safe=""), quote_plus(part), *(text[1:-1] for text in escaped)}
    patterns = [
        re.escape(form) if len(form) >= SHORTEST else rf"(?<!\w){re.escape(form)}(?!\w)"
        for form in sorted(forms, key=len, reverse=True)
        if form.strip()
    ]
    if not patterns:
        return lambda text: text
    pattern = re.compile("|".join(patterns))
    return lambda text: pattern.sub("***", text)
