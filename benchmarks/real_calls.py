"""Reads real models' calls of edit tools, and counts those whose arguments only we refuse.

    python benchmarks/real_calls.py ISO_BENCH_CLONE PI_MONO_CLONE

The clones are of https://github.com/ISO-Bench/ISO-Bench and https://github.com/badlogic/pi-mono.
Neither has the files, so each call gets a made-up one that holds its old text once. pi's tools have
other names for the same arguments, which are translated. Exits with 1 if we refuse any.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evaluator.edits import apply_reply
from evaluator.git_command import run_git

_ISO_BENCH = "9cc08ddd:archive/trajectories/trae_gpt5_hf_trajectories"
_PI_MONO = "83378aad:packages/coding-agent/test/fixtures"
_FROM_PI = {"path": "file_path", "oldText": "old_string", "newText": "new_string"}


@dataclass(frozen=True)
class Call:
    format: str
    name: str
    arguments: dict[str, Any]
    succeeded: bool
    """False too if it was cut off, and so got no result."""


def _files(clone: Path, tree: str, suffix: str) -> Iterator[bytes]:
    for path in run_git(clone, "ls-tree", "-r", "--name-only", tree).decode().splitlines():
        if path.endswith(suffix):
            yield run_git(clone, "show", f"{tree}/{path}")


def iso_bench(clone: Path) -> Iterator[Call]:
    for data in _files(clone, _ISO_BENCH, "/trajectory.json"):
        for step in json.loads(data)["agent_steps"]:
            results = {each["call_id"]: each["success"] for each in step.get("tool_results") or ()}
            for call in step.get("tool_calls") or ():
                if call["name"] == "str_replace_based_edit_tool":
                    succeeded = results.get(call["call_id"], False)
                    yield Call("str-replace", call["name"], call["arguments"], succeeded)


def pi_mono(clone: Path) -> Iterator[Call]:
    for data in _files(clone, _PI_MONO, ".jsonl"):
        messages = [json.loads(line).get("message", {}) for line in data.splitlines()]
        failed = {each["toolCallId"]: each["isError"] for each in messages if "toolCallId" in each}
        said = (each["content"] for each in messages if each.get("role") == "assistant")
        for block in (block for content in said for block in content):
            if block.get("name") in ("read", "edit", "write"):
                arguments = {_FROM_PI.get(k, k): v for k, v in block["arguments"].items()}
                succeeded = not failed.get(block["id"], True)
                yield Call("edit", block["name"].title(), arguments, succeeded)


def fault_of(call: Call) -> str | None:
    given = call.arguments
    # Under this root the path's own folders are the project's.
    key = "path" if "path" in given else "file_path"
    path = given[key].lstrip("~/")
    old = given.get("old_str") or given.get("old_string") or ""
    files = {path: "\u2400\n" * given.get("insert_line", 0) + f"\u2400{old}\u2400\n"}
    reply = json.dumps({"name": call.name, "arguments": given | {key: f"/repo/{path}"}})
    return apply_reply(files, reply, call.format).fault


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("iso_bench", type=Path)
    parser.add_argument("pi_mono", type=Path)
    options = parser.parse_args()
    calls = [*iso_bench(options.iso_bench), *pi_mono(options.pi_mono)]
    counts = Counter((call.name, call.succeeded, fault_of(call) or "") for call in calls)
    for (name, succeeded, fault), count in sorted(counts.items()):
        there = "succeeded" if succeeded else "failed"
        print(f"{count:5}  {name}: {there} there, {fault or 'accepted'} here")
    refused = sum(count for (_, succeeded, fault), count in counts.items() if succeeded and fault)
    print(f"Of {len(calls)} calls, {refused} succeeded there and are refused here.")
    sys.exit(bool(refused))


if __name__ == "__main__":
    main()
