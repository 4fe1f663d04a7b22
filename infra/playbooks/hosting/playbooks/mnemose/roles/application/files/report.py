"""Tells Mnemose what one deployment runs on this server. Its settings and its key lie beside it."""

from __future__ import annotations

import base64
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
import uuid
from collections.abc import Callable
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from application_masks import known_secrets, masker

FOLDER = Path(__file__).parent
LINES = 100
MAX_LINE = 1000
MAX_BODY = 64 * 1024
MAX_SIGHTING = 8 * 1024
RUNTIMES = {"python": ["/usr/bin/python3", "--version"], "node": ["node", "--version"]}


def output(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, timeout=10).stdout.decode(errors="replace").strip()
    except (OSError, subprocess.TimeoutExpired):
        return ""


def package_version(name: str) -> str | None:
    words = output("dpkg-query", "--show", "--showformat=${db:Status-Status} ${Version}\n", name).split()
    return words[1] if words[:1] == ["installed"] else None


def sighting(settings: dict[str, Any]) -> dict[str, Any]:
    current, runtime = Path(settings["current"]), settings["runtime"]
    release = Path(os.readlink(current)).name if current.is_symlink() else None
    modules = {
        "debian": output("cat", "/etc/debian_version") or None,
        runtime: output(*RUNTIMES[runtime]).removeprefix("Python ").removeprefix("v") or None,
    }
    modules[settings["repository"]] = release
    modules |= {name: package_version(name) for name in settings["packages"] if name not in modules}
    states = {name: output("systemctl", "is-active", unit) or "unknown" for name, unit in settings["units"].items()}
    return {"format": 1, "release": release, "components": states, "modules": modules}


def log_lines(journal: str, units: dict[str, str], mask: Callable[[str], str]) -> list[dict[str, str]]:
    components = {unit: name for name, unit in units.items()}
    lines = []
    for entry in map(json.loads, filter(None, journal.split("\n"))):
        # systemd's own lines about a unit name it in the second.
        named = [entry.get(field) for field in ("_SYSTEMD_UNIT", "UNIT")]
        component = next((components[unit] for unit in named if isinstance(unit, str) and unit in components), None)
        text = entry.get("MESSAGE")
        if isinstance(text, list) and all(isinstance(byte, int) for byte in text):
            text = bytes(text).decode(errors="replace")
        if component and isinstance(text, str):
            at = datetime.fromtimestamp(int(entry["__REALTIME_TIMESTAMP"]) / 1e6, timezone.utc)
            lines.append({"at": at.isoformat(), "component": component, "text": mask(text)[:MAX_LINE]})
    return lines


def encoded(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def body_of(seen: dict[str, Any], logs: list[dict[str, str]]) -> bytes:
    """To fit, it loses its last packages and its oldest lines."""
    while len(encoded(seen)) > MAX_SIGHTING:
        seen["modules"].popitem()
    while len(body := encoded({**seen, "logs": logs})) > MAX_BODY:
        logs = logs[1:]
    return body


def signed_headers(key: Path, body: bytes, timestamp: int) -> dict[str, str]:
    name = f"msg_{uuid.uuid4().hex}"
    # For Ed25519, openssl must know the size beforehand, so it reads no pipe.
    with tempfile.NamedTemporaryFile() as content:
        content.write(f"{name}.{timestamp}.".encode() + body)
        content.flush()
        sign = ["openssl", "pkeyutl", "-sign", "-rawin", "-inkey", str(key), "-in", content.name]
        signature = subprocess.check_output(sign)
    return {
        "webhook-id": name,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": "v1a," + base64.b64encode(signature).decode(),
    }


def next_timestamp(file: Path) -> int:
    """The inbox takes a repeated second for a replay. After the clock is set far back, the clock counts."""
    now = int(time.time())
    text = file.read_text() if file.exists() else ""
    last = int(text) if text.isdigit() else 0
    timestamp = last + 1 if now <= last < now + 60 else now
    file.write_text(str(timestamp))
    return timestamp


def main() -> str | None:
    settings = json.loads((FOLDER / "report.json").read_bytes())
    units = [f"--unit={unit}" for unit in settings["units"].values()]
    journal = output("journalctl", *units, f"--lines={LINES}", "--output=json", "--all", "--quiet")
    logs = log_lines(journal, settings["units"], masker(known_secrets(Path(settings["settings"]))))
    body = body_of(sighting(settings), logs)
    headers = signed_headers(FOLDER / "key.pem", body, next_timestamp(FOLDER / "timestamp"))
    headers |= {"content-type": "application/json", "user-agent": "mnemose-reporter"}
    try:
        urllib.request.urlopen(urllib.request.Request(settings["url"], body, headers), timeout=5).close()
    except urllib.error.HTTPError as refusal:
        return f"{settings['url']} answered {refusal.code}: {refusal.read(500).decode(errors='replace')}"
    except OSError as cause:
        return f"cannot reach {settings['url']}: {cause}"
    return None


if __name__ == "__main__":
    sys.exit(main())
