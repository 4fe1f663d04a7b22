"""What one task's result on one server amounts to."""

from __future__ import annotations

import difflib
import json
from collections.abc import Iterator, Mapping
from typing import Any

from mnemose_channel import CUT, clip, plain

Result = Mapping[str, Any]

# These report a change, but only to Ansible's inventory in memory.
REGROUPING = {"add_host", "group_by"}
BLIND = REGROUPING | {
    "assert",
    "debug",
    "fail",
    "include",
    "include_role",
    "include_tasks",
    "include_vars",
    "meta",
    "pause",
    "set_fact",
    "set_stats",
    "setup",
    "validate_argument_spec",
}
HELD_GUARDS = {("assert", "ok"), ("fail", "skipped")}
MAX_COMPARED = 1024 * 1024
MAX_DIFFS = 256 * 1024
MAX_MESSAGE = 16 * 1024


def describe(module: str, outcome: str, raw: Result, shown: Result, check_mode: bool) -> dict[str, object]:
    """`shown` is `raw` as `no_log` leaves it. Only flags are taken from `raw`."""
    action = module.rsplit(".", 1)[-1]
    parts = _parts(raw)
    ran = [part for part in parts if not part.get("skipped") and not part.get("unreachable")]
    done = [part for part in ran if not part.get("failed")]
    if outcome == "failed":
        changed = "results" in raw and any(part.get("changed") for part in done)
    else:
        changed = outcome != "unreachable" and bool(raw.get("changed"))
    changed = changed and action not in REGROUPING
    looks = action not in BLIND and not action.endswith("_facts")
    if outcome in ("failed", "ignored", "unreachable"):
        message = _failure(shown)
    else:
        message = _printed(shown) if action == "debug" and outcome == "ok" else ""
    return {
        "changed": changed,
        "checked": changed or (looks and outcome != "skipped" and bool(done)),
        "asserted": (action, outcome) in HELD_GUARDS,
        "unpredicted": check_mode and any(_is_unpredicted(part) for part in parts),
        "diffs": list(_diffs(shown)) if changed else [],
        "message": clip(message, MAX_MESSAGE) or None,
    }


def _parts(result: Result) -> list[Result]:
    """A loop's items, or else the result itself. Some modules have `results` of their own."""
    items = result.get("results")
    if isinstance(items, list) and items:
        if all(
            isinstance(item, Mapping) and ("ansible_loop_var" in item or "censored" in item) for item in items
        ):
            return items
    return [result]


def _is_unpredicted(part: Result) -> bool:
    by_condition = "skip_reason" in part or "skipped_reason" in part
    by_file = any(f"matching {option} option" in str(part.get("msg")) for option in ("creates", "removes"))
    return bool(part.get("skipped")) and not by_condition and not by_file


def _text(value: object) -> str:
    value = plain(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)


def _failure(result: Result) -> str:
    if "censored" in result:
        return "no_log hides the cause"
    parts = _parts(result)
    failed = [part for part in parts if part.get("failed") or part.get("unreachable")] or [result]
    keys = ("msg", "reason", "stderr", "module_stderr", "stdout", "module_stdout")
    return "\n".join(_text(part[key]) for part in failed for key in keys if part.get(key))


def _printed(result: Result) -> str:
    texts = []
    for part in _parts(result):
        if "censored" in part or part.get("skipped"):
            continue
        own = ("changed", "failed", "ansible_loop_var", part.get("ansible_loop_var"))
        values = {
            key: value for key, value in part.items() if key not in own and not key.startswith("_ansible")
        }
        texts.append(_text(values.get("msg", values)))
    return "\n".join(texts)


def _diffs(result: Result) -> Iterator[str]:
    room = MAX_DIFFS
    for part in _parts(result):
        diffs = part.get("diff") if part.get("changed") and "censored" not in result else None
        for diff in diffs if isinstance(diffs, list) else [diffs]:
            text = _unified(diff) if isinstance(diff, Mapping) else ""
            if len(text) > room:
                yield text[:room] + CUT
                return
            room -= len(text)
            if text:
                yield text


def _unified(diff: Result) -> str:
    headers = [
        f"{side}: {diff[side + '_header']}" if diff.get(side + "_header") else side
        for side in ("before", "after")
    ]
    headers = [" ".join(header.splitlines()) for header in headers]
    before, after = _side(diff.get("before")), _side(diff.get("after"))
    if "src_binary" in diff or "dst_binary" in diff:
        text = f"--- {headers[0]}\n+++ {headers[1]}\n\\ A binary file, which is not shown\n"
    elif "src_larger" in diff or "dst_larger" in diff or len(before) + len(after) > MAX_COMPARED:
        text = f"--- {headers[0]}\n+++ {headers[1]}\n\\ Too large to compare\n"
    else:
        lines = difflib.unified_diff(_lines(before), _lines(after), *headers)
        text = "".join(
            line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines
        )
    prepared = str(diff.get("prepared") or "").rstrip("\n")
    return text + prepared + "\n" if prepared else text


def _side(content: object) -> str:
    if isinstance(content, bytes):
        return content.decode("utf-8", "replace")
    if content is None or isinstance(content, str):
        return content or ""
    return json.dumps(plain(content), ensure_ascii=False, indent=2, sort_keys=True) + "\n"


def _lines(text: str) -> list[str]:
    """Unlike `splitlines`, this breaks only where a reader of the diff will."""
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + ([rest] if rest else [])
