"""Puts the role's Python on the path. Ansible is not needed for the parts that are tested here."""

import sys
from pathlib import Path

ROLE = Path(__file__).resolve().parents[2] / "infra/playbooks/hosting/playbooks/mnemose/roles/application"
sys.path += [str(ROLE), str(ROLE / "files"), str(ROLE / "module_utils")]
