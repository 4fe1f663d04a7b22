"""Finds or opens the pull request of a branch, if the repository is on GitHub and the executor has a token."""

from __future__ import annotations

import json
import os
import re
from http.client import HTTPException
from typing import Any
from urllib import request
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

PUBLIC_HOSTS = ("github.com", "ssh.github.com")
LOOPBACK = ("127.0.0.1", "::1", "localhost")
# As a URL, or as `host:path`.
REMOTE = re.compile(
    r"(?:[a-z+]+://)?(?:[^@/]+@)?(?P<host>[\w.-]+)(?::\d+/|:/?|/)(?P<owner>[\w.-]+)/(?P<name>[\w.-]+?)(?:\.git)?/?",
    re.ASCII,
)
BODY = "This record is approved, and is the deployment's intent already. Merging it brings the repository in line."


class ActionModule(ActionBase):
    _VALID_ARGS = frozenset(("url", "branch", "base", "title"))
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        given = self._task.args
        token = os.environ.get("GITHUB_TOKEN", "").strip()
        api = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
        remote, api_host = REMOTE.fullmatch(given["url"]), urlsplit(api).hostname or ""
        if not token or not remote or remote["host"].lower() not in (*PUBLIC_HOSTS, api_host.removeprefix("api.")):
            return {"found": {}}
        if not api.startswith("https://") and api_host not in LOOPBACK:
            raise AnsibleActionFail("GITHUB_API_URL must start with https://")
        if not re.fullmatch(r"[!-~]+", token):
            raise AnsibleActionFail("GITHUB_TOKEN holds a character that no token has; set it again")

        pulls = f"{api}/repos/{remote['owner']}/{remote['name']}/pulls"
        query = urlencode({"state": "open", "head": f"{remote['owner']}:{given['branch']}", "base": given["base"]})
        if found := _call(f"{pulls}?{query}", token):
            return {"found": {"pull_request": found[0]["html_url"]}}
        if self._task.check_mode:
            return {"changed": True, "found": {}}
        fields = {"title": given["title"], "head": given["branch"], "base": given["base"], "body": BODY}
        return {"changed": True, "found": {"pull_request": _call(pulls, token, fields)["html_url"]}}


class _NoRedirects(request.HTTPRedirectHandler):
    def redirect_request(self, *_: object) -> None:
        """A redirect could take the token to another host."""


def _call(url: str, token: str, fields: dict[str, str] | None = None) -> Any:
    headers = {
        "Accept": "application/vnd.github+json",
        "Authorization": f"Bearer {token}",
        "Content-Type": "application/json",
        "User-Agent": "mnemose",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    opener = request.build_opener(_NoRedirects, request.ProxyHandler(None if url.startswith("https://") else {}))
    body = json.dumps(fields).encode() if fields else None
    try:
        with opener.open(request.Request(url, body, headers), timeout=30) as answer:
            return json.load(answer)
    except HTTPError as error:
        cause = f"it answered {error.code}: {error.read().decode(errors='replace').replace(token, '***')[:500]}"
    except (OSError, HTTPException, ValueError) as error:
        cause = str(error).replace(token, "***")
    raise AnsibleActionFail(
        f"GitHub gave no pull request: {cause}; check that GITHUB_TOKEN may write the repository's pull requests, "
        "and run `mnemose deployment publish` again"
    )
