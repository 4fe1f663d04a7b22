"""Where a deployment's things are on a server.

The application's user owns each release's folder and each volume, and root owns every folder above them. Root reads
and writes nothing within them, so no link there can mislead it.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

UNITS = Path("/etc/systemd/system")
UV_VERSION = "0.14.0"
UV_HOME = Path(f"/opt/mnemose/uv-{UV_VERSION}")
UV = UV_HOME / "bin/uv"


class Layout:
    def __init__(self, record: dict[str, Any], server: str) -> None:
        self.record = record
        self.server = server
        self.name: str = record["name"]
        self.user = f"app-{self.name}"
        self.components = [component for component in record["components"] if server in component["servers"]]

        self.home = Path("/srv/apps", self.name)
        self.releases = self.home / "releases"
        self.current = self.home / "current"
        self.storage = self.home / "storage"
        self.incoming = self.home / "incoming.tar.gz"
        self.reporter = self.home / "reporter"
        self.report_unit = f"mnemose-report-{self.name}"

        # Each holds one file for each release or component of which its name is true.
        self.state = self.home / "state"
        self.installed = self.state / "installed"
        self.migrated = self.state / "migrated"
        self.started = self.state / "started"

        self.settings = Path("/etc/mnemose/apps", self.name)
        self.services_env = self.settings / "services.env"
        self.app_env = self.settings / "app.env"
        self.former_env = self.settings / "app.env.former.json"
        self.release_env = self.settings / "release.env"
        self.masks = self.settings / "masks.json"

    def unit(self, component: str) -> str:
        return f"{self.user}.{component}.service"

    def unit_file(self, component: str) -> Path:
        return UNITS / self.unit(component)

    def present_components(self) -> list[str]:
        """Those that have a unit here, whatever the record says."""
        return sorted(file.name.split(".")[1] for file in UNITS.glob(self.unit("*")))

    def current_release(self) -> str | None:
        return Path(os.readlink(self.current)).name if self.current.is_symlink() else None

    def is_installed(self, release: str) -> bool:
        return (self.installed / release).exists() and (self.releases / release).is_dir()

    def answers_web(self, component: str) -> bool:
        return self.record.get("web", {}).get("component") == component
