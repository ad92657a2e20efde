"""Checks that the evaluator and the `human-eval` and `evalplus` packages agree on what passes.

    python benchmarks/public_verdicts.py FILE --python PYTHON [--samples 500]

FILE is HumanEval.jsonl.gz, HumanEvalPlus.jsonl.gz or MbppPlus.jsonl.gz, and PYTHON an interpreter
that has the package. The samples are canonical solutions, and those with one fault put in. Those
packages run code outside any sandbox, so this gives them nothing else. Exits with 1 if a verdict
differs, but for HumanEval+'s task 32, of which `evalplus` 0.3.1 fails every solution.
"""

import argparse
import gzip
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

Row = dict[str, Any]

FAULTS = (
    (r" == ", " != "),
    (r" ([<>]) ", r" \1= "),
    (r"(?<=[ (\[])[1-9](?=[,)\]:\s])", "0"),
    (r"\b(min|max)\(", "sum("),
    (r"\bTrue\b", "False"),
    (r" and ", " or "),
    (r"\breturn (?=\S)", "return not "),
    (r"\breturn (?=[a-z])", "return no_such_"),
    (r"\)(?=:?$)", ""),
)
# Prints whether each sample passes, by the function that the package's own command calls.
PACKAGE = """
import json, sys
tasks, samples = json.load(sys.stdin)
def human_eval(task, completion):
    from human_eval.execution import check_correctness
    return check_correctness(task, completion, 3.0)["passed"]
def evalplus(task, completion):
    from evalplus.data.mbpp import mbpp_deserialize_inputs
    from evalplus.eval import MBPP_OUTPUT_NOT_NONE_TASKS, untrusted_check
    from evalplus.gen.util import trusted_exec
    dataset, name = task["task_id"].split("/")[0].lower(), task["entry_point"]
    for part in ("base_input", "plus_input"):
        if (key := (task["task_id"], part)) not in known:
            inputs = task[part]
            if dataset == "mbpp":
                inputs = mbpp_deserialize_inputs(task["task_id"], inputs)
            code = task["prompt"] + task["canonical_solution"]
            not_none = dataset == "mbpp" and name in MBPP_OUTPUT_NOT_NONE_TASKS
            known[key] = inputs, *trusted_exec(code, inputs, name, True, not_none)
        inputs, expected, times = known[key]
        code = task["prompt"] + completion
        said = untrusted_check(dataset, code, inputs, name, expected, task["atol"], times, True)
        if said[0] != "pass":
            return False
    return True
verdicts = []
for task in tasks:
    known, check = {}, evalplus if "plus_input" in task else human_eval
    verdicts += [check(task, s["completion"]) for s in samples if s["task_id"] == task["task_id"]]
print(json.dumps(verdicts))
"""


def completions(task: Row, chance: random.Random) -> list[str]:
    solution = task["canonical_solution"]
    mutants = []
    for pattern, replacement in FAULTS:
        if places := list(re.finditer(pattern, solution, re.MULTILINE)):
            at = chance.choice(places)
            mutants.append(solution[: at.start()] + at.expand(replacement) + solution[at.end() :])
    return [solution, *chance.choices(mutants or [""], k=3)]


def ours(file: Path, samples: list[Row]) -> list[bool | None]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "samples.jsonl")
        path.write_text("".join(json.dumps(sample) + "\n" for sample in samples))
        run = ("run", file, "--replies", path, "--attempts", "1", "--json")
        done = subprocess.run([sys.executable, "-m", "evaluator", *run], stdout=subprocess.PIPE)
    outcomes = {
        (trial["exercise"], trial["sample"]): {"solved": True, "unsolved": False}.get(
            trial["outcome"]
        )
        for trial in json.loads(done.stdout)["runs"][0]["trials"]
    }
    return [outcomes["python/" + s["task_id"].replace("/", "-"), s["sample"]] for s in samples]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--python", required=True)
    parser.add_argument("--samples", type=int, default=500)
    options = parser.parse_args()
    chance = random.Random(0)
    with gzip.open(options.file) as lines:
        every = [json.loads(line) for line in lines]
    tasks = chance.sample(every, min(len(every), -(-options.samples // 4)))
    samples = [
        {"task_id": task["task_id"], "sample": number, "completion": completion}
        for task in tasks
        for number, completion in enumerate(completions(task, chance))
    ]
    mine = ours(options.file, samples)
    given = json.dumps([tasks, samples])
    said = subprocess.check_output([options.python, "-c", PACKAGE], input=given, text=True)
    pairs = list(zip(mine, json.loads(said.splitlines()[-1]), strict=True))
    meant, is_plus = 0, "plus_input" in tasks[0]
    for sample, (our, their) in zip(samples, pairs, strict=True):
        if our != their:
            meant += bool(our and is_plus and sample["task_id"] == "HumanEval/32")
            print(f"{sample['task_id']}: ours {our}, theirs {their}\n{sample['completion']}\n")
    counts = Counter(pairs)
    different = len(pairs) - counts[True, True] - counts[False, False]
    print(f"both pass {counts[True, True]}, both fail {counts[False, False]}, differ {different}")
    return 1 if different > meant else 0


if __name__ == "__main__":
    sys.exit(main())
