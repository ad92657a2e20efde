"""Gives random patches to Codex's own `apply_patch`, in our sandbox, and to `apply-patch`.

    python benchmarks/codex_patches.py [--patches 500] [--seed 0]

The files have few distinct lines, so that most hunks match in several places. Exits with 1 if a
result differs other than by a named repair, or by the order of two additions at the file's end.
"""

import argparse
import random
import sys
from collections import Counter

from evaluator.edits import EditResult, apply_reply
from evaluator.limits import Limits
from evaluator.solvers.agent.presets import PRESETS
from evaluator.toolchains import ToolchainResolver

_LINES = ("def f():", "def g():", "    x = 1", "    return 0", "    return 0 ", "return 0", "")
_APPLY = 'exec "$AGENT_HOME"/@openai/codex-*/vendor/*/bin/codex --codex-run-as-apply-patch "$0"'


def _hunk(lines: list[str], chance: random.Random) -> tuple[int, list[str]]:
    start = chance.randrange(len(lines))
    rows = [chance.choice(" -") + line for line in lines[start : start + chance.randrange(4)]]
    if rows and chance.random() < 0.15:
        rows[0] = rows[0][0] + chance.choice(_LINES)
    rows.insert(chance.randint(0, len(rows)), f"+    new_{start}")
    anchor = chance.choice([*lines[:start], *_LINES[:2]]) if chance.random() < 0.4 else ""
    # With no old text, Codex may put such a hunk at the top. We don't follow it there.
    at_end = chance.random() < 0.05 and any(row[0] != "+" and row[1:] for row in rows)
    return start, [f"@@ {anchor}".rstrip(), *rows, *["*** End of File"] * at_end]


def case(chance: random.Random) -> tuple[str, str]:
    lines = chance.choices(_LINES, k=chance.randint(3, 14))
    hunks = sorted(_hunk(lines, chance) for _ in range(chance.randint(1, 3)))
    rows = [row for _, hunk in hunks for row in hunk]
    patch = ["*** Begin Patch", "*** Update File: a.py", *rows, "*** End Patch"]
    return "\n".join([*lines, ""]), "\n".join(patch)


def _appends(result: EditResult) -> bool:
    return "end of the file" in str(result.tool_calls[0].result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patches", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    resolver, preset, chance = ToolchainResolver(), PRESETS["codex"], random.Random(options.seed)
    counts: Counter[str] = Counter()
    with resolver.sandbox(preset.install(preset.requirements, resolver), Limits(1800)) as sandbox:
        for _ in range(options.patches):
            text, patch = case(chance)
            sandbox.write({"a.py": text})
            refused = sandbox.run("sh", "-c", _APPLY, patch).code
            theirs = None if refused else sandbox.text("a.py")
            result = apply_reply({"a.py": text}, patch, "apply-patch")
            ours = None if result.fault else result.files["a.py"]
            if ours == theirs:
                counts["both refuse" if refused else "the same file"] += 1
            elif named := {"indent_shift", "loose_anchor"}.intersection(result.repairs):
                counts[f"differ by the repair {min(named)}"] += 1
            elif (
                ours
                and theirs
                and sorted(ours.split("\n")) == sorted(theirs.split("\n"))
                and _appends(result)
            ):
                counts["differ in the order of two additions at the end"] += 1
            else:
                counts["differ"] += 1
                print(f"{text!r}\n{patch}\nCodex: {theirs!r}\nOurs:  {ours!r}\n")
    for name, count in counts.most_common():
        print(f"{count:5}  {name}")
    sys.exit(bool(counts["differ"]))


if __name__ == "__main__":
    main()
