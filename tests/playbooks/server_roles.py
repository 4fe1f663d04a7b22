"""Lets the Python of the baseline, services and web roles be imported as Ansible would have it."""

import sys
from pathlib import Path

import ansible.module_utils

TOP = Path(__file__).resolve().parents[2] / "infra/playbooks/hosting/playbooks/mnemose"
ROLES = [TOP / "roles" / name for name in ("baseline", "services", "web")]
ansible.module_utils.__path__ += [str(folder / "module_utils") for folder in (TOP, *ROLES)]
sys.path += [str(TOP / "filter_plugins"), *(str(role / "library") for role in ROLES)]
