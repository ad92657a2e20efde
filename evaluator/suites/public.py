"""The public suites that have a name. Each is cloned on first use; none is part of this package."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PublicSuite:
    url: str
    commit: str
    exercises: int
    licence: str
    task_files: str = ""
    """The pattern of its JSON Lines files, if its tasks are not folders."""

    note: str = ""
    """What `evaluator suites` says beneath its table."""

    @property
    def source(self) -> str:
        return f"{self.url}@{self.commit}"


SWEBENCH_VERIFIED = PublicSuite(
    "https://github.com/SWE-bench/SWE-bench",
    "9fa561428aeef6406f534c8370c670f9ce51c630",
    500,
    "MIT",
    note="428 tasks can run, and 173 have been checked against the official verdicts.",
)

PUBLIC_SUITES = {
    "polyglot": PublicSuite(
        "https://github.com/Aider-AI/polyglot-benchmark",
        "7e0611e77b54e2dea774cdc0aa00cf9f7ed6144f",
        225,
        "Exercism's, by track",
    ),
    "humanevalfix": PublicSuite(
        "https://github.com/bigcode-project/octopack",
        "e17a8f6470264286bc6a52eb8263582083bf3bf6",
        984,
        "MIT",
        "evaluation/create/humaneval-x/data/*/data/humanevalpack.jsonl",
    ),
    "refactor": PublicSuite(
        "https://github.com/Aider-AI/refactor-benchmark",
        "c90dfb67d829f4da2759955a69111fc5f3b0e0fd",
        89,
        "Apache-2.0",
    ),
    "humaneval": PublicSuite(
        "https://github.com/openai/human-eval",
        "6d43fb980f9fee3c892a914eda09951f772ad10d",
        164,
        "MIT",
        "data/HumanEval.jsonl.gz",
    ),
    "humaneval-plus": PublicSuite(
        "https://github.com/evalplus/humanevalplus_release",
        "200defce9e3429d28ca215b6dd061c0f7f31c18b",
        164,
        "Apache-2.0",
        "HumanEvalPlus.jsonl.gz",
    ),
    "mbpp-plus": PublicSuite(
        "https://github.com/evalplus/mbppplus_release",
        "dadf43da556a00f7bacd71cb154f2932757d9144",
        378,
        "Apache-2.0",
        "MbppPlus.jsonl.gz",
    ),
    "swebench-verified": SWEBENCH_VERIFIED,
}
