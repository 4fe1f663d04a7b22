"""Whether components are up and answer."""

from __future__ import annotations

import http.client
import socket
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from .application_change import Refusal, attempt, last_lines, read, run
from .application_layout import Layout
from .application_masks import known_secrets, masker
from .application_units import endpoint

# How long a component with no port must have been up.
SETTLE_SECONDS = 3
ANSWER_SECONDS = 5


def status(unit: str) -> dict[str, str]:
    wanted = "--property=ActiveState,UnitFileState,ActiveEnterTimestampMonotonic,InvocationID,NeedDaemonReload"
    return dict(line.split("=", 1) for line in run(["systemctl", "show", wanted, unit]).splitlines())


def is_listening(place: tuple[str, int]) -> bool:
    try:
        socket.create_connection(place, ANSWER_SECONDS).close()
    except OSError:
        return False
    return True


def await_health(layout: Layout, component: Mapping[str, Any], patience: int) -> None:
    """A process that ends meanwhile fails at once, although systemd would start it again."""
    unit, deadline = layout.unit(component["name"]), time.monotonic() + patience
    first = status(unit)
    while True:
        fault = _fault(layout, component, first)
        now = status(unit)
        has_ended = now["ActiveState"] != "active" or now["InvocationID"] != first["InvocationID"]
        if has_ended:
            raise unhealthy(layout, component["name"], "it is not running")
        if not fault:
            return
        if "port" in component and time.monotonic() > deadline:
            raise unhealthy(layout, component["name"], f"after {patience} s, {fault}")
        time.sleep(0.2)


def unhealthy(layout: Layout, component: str, fault: str) -> Refusal:
    unit = layout.unit(component)
    attempt(["journalctl", "--sync"])
    log = attempt(["journalctl", "--unit", unit, "--lines=20", "--output=cat", "--all", "--quiet"]).stdout
    shown = last_lines(masker(known_secrets(layout.settings))(log))
    return Refusal(f"{unit} is not healthy: {fault}. Its log ends:\n{shown}")


def _fault(layout: Layout, component: Mapping[str, Any], seen: Mapping[str, str]) -> str | None:
    place = endpoint(read(layout.unit_file(component["name"])) or "")
    if not place:
        age = time.monotonic() - int(seen["ActiveEnterTimestampMonotonic"]) / 1e6
        return "it has only just started" if 0 <= age < SETTLE_SECONDS else None
    if "health" not in component:
        return None if is_listening(place) else f"nothing listens on port {place[1]}"
    headers = {}
    if layout.answers_web(component["name"]):
        # As nginx would ask, since frameworks refuse other hosts and redirect plain HTTP.
        web = layout.record["web"]
        headers = {"Host": web["domain"], "X-Forwarded-Proto": "https" if web["tls"] else "http"}
    connection = http.client.HTTPConnection(*place, timeout=ANSWER_SECONDS)
    try:
        connection.request("GET", quote(component["health"], safe="/?&=%:@+,;!$'()*"), headers=headers)
        code = connection.getresponse().status
    except (OSError, http.client.HTTPException) as cause:
        return f"{component['health']} gives no answer ({cause})"
    finally:
        connection.close()
    return None if 200 <= code < 300 else f"{component['health']} answers {code}"
