"""Lets the Python of all roles but application and publish be imported by its names in Ansible, without Ansible."""

import sys
from pathlib import Path
from types import ModuleType

TOP = Path(__file__).resolve().parents[2] / "infra/playbooks/hosting/playbooks/mnemose"
ROLES = [TOP / "roles" / name for name in ("backup", "baseline", "services", "web")]
STAND_INS = {
    "ansible": {"__path__": []},
    "ansible.errors": {name: type(name, (Exception,), {}) for name in ("AnsibleActionFail", "AnsibleFilterError")},
    "ansible.module_utils": {"__path__": [str(folder / "module_utils") for folder in (TOP, *ROLES)]},
    "ansible.module_utils.basic": {"AnsibleModule": None},
    "ansible.plugins.action": {"ActionBase": type("ActionBase", (), {"run": lambda *_: {}})},
}
for name, members in STAND_INS.items():
    vars(sys.modules.setdefault(name, ModuleType(name))).update(members)
sys.path += [str(TOP / "filter_plugins"), *(str(role / "library") for role in ROLES)]
sys.path.append(str(TOP / "roles/backup/action_plugins"))
