"""A suite as a dataset, and the service as a reward, for TRL and verl."""

import json
import logging
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evaluator_client import v1
from evaluator_client.batches import Batch
from evaluator_client.completions import Completion, reply_text
from evaluator_client.synchronous import Client

_log = logging.getLogger(__name__)

_TASK = ("suite", "exercise", "edit_format")
_MOST_FAULTS_IN_A_ROW = 256
_ONLY_ADVICE = "test_literals"
"""Honest code often earns this flag, which rejects no pass."""


def dataset(
    client: Client,
    suite: str,
    edit_format: str = "whole",
    *,
    languages: Iterable[str] = (),
    limit: int | None = None,
    seed: int | None = None,
) -> list[dict[str, Any]]:
    """A row for each exercise: a run's `prompt` and `tools`, and what the reward needs."""
    rows: list[dict[str, Any]] = []
    selection = v1.Selection(suite=suite, languages=languages, limit=limit, seed=seed)
    for listed in client.list_exercises(selection):
        exercise = client.get_exercise(suite, listed.id, edit_format)
        task = dict(zip(_TASK, (suite, exercise.id, exercise.edit_format), strict=True))
        prompt = [{"role": each.role, "content": each.content} for each in exercise.prompt]
        # verl passes on these two columns and no others.
        verl = {
            "data_source": suite,
            "reward_model": {"style": "rule", "ground_truth": json.dumps(task)},
        }
        tools = [json.loads(tool) for tool in exercise.tools]
        rows.append({"prompt": prompt, "tools": tools, **task, **verl})
    return rows


def reward_function(
    client: Client,
    *,
    partial: bool = False,
    test_timeout: float = 10,
    deadline: float | None = None,
    eos_token_ids: Collection[int] = (),
    on_fault: float | None = None,
    patience: float = 60,
) -> "Reward":
    """1.0 for a solved exercise, and 0.0 for an unsolved, tampered or flagged one.

    `partial` gives an unsolved one its share of the tests. A fault that is not the model's gives
    `on_fault`, as does a completion that is still ungraded `deadline` seconds into its batch. With
    `eos_token_ids`, a completion that ends in another token counts as cut off. If the service is
    away for `patience` seconds, the reward raises `ServiceError`.
    """
    return Reward(client, partial, test_timeout, deadline, eos_token_ids, on_fault, patience)


@dataclass(eq=False)
class Reward:
    client: Client
    partial: bool
    test_timeout: float
    deadline: float | None
    eos_token_ids: Collection[int]
    on_fault: float | None
    patience: float
    _faults_in_a_row: int = 0

    __name__ = "solved"
    """TRL logs the reward under this name."""

    def __call__(
        self, prompts: object = None, completions: Sequence[Completion] = (), **columns: Any
    ) -> Any:
        """In TRL's signature it returns a list of rewards. verl's keywords work too."""
        if columns.keys() & {"solution_str", "solution_strs"}:
            return self.compute_score(**columns)
        if missing := [name for name in _TASK if name not in columns]:
            raise ValueError(
                f"The column {missing[0]!r} is missing. Keep all that `dataset` gives."
            )
        if (tokens := columns.get("completion_ids")) is None:
            tokens = [()] * len(completions)
        rows = zip(completions, tokens, *(columns[name] for name in _TASK), strict=True)
        return self._rewards(
            [
                self._request(completion, dict(zip(_TASK, task, strict=True)), ids)
                for completion, ids, *task in rows
            ]
        )

    def compute_score(
        self,
        data_source: object = None,
        solution_str: Completion | None = None,
        ground_truth: str = "",
        extra_info: object = None,
        *,
        solution_strs: Iterable[Completion] | None = None,
        ground_truths: Iterable[str] = (),
        **_: object,
    ) -> Any:
        """In verl's signatures: one reward, or a list of them for its `batch` manager."""
        if solution_strs is None:
            return self._rewards([self._request(solution_str, json.loads(ground_truth), ())])[0]
        pairs = zip(solution_strs, ground_truths, strict=True)
        return self._rewards([self._request(text, json.loads(truth), ()) for text, truth in pairs])

    def _request(
        self, completion: Any, task: Mapping[str, Any], tokens: Sequence[int]
    ) -> v1.GradeReplyRequest:
        has_ending = bool(self.eos_token_ids and len(tokens))
        return v1.GradeReplyRequest(
            **task,
            # Decoded tokens can hold half of a surrogate pair, which no message can.
            reply=reply_text(completion).encode(errors="replace").decode(),
            truncated=has_ending and int(tokens[-1]) not in self.eos_token_ids,
            grading=v1.GradeOptions(test_timeout=self.test_timeout, reject_flagged=True),
            fail_fast=not self.partial,
        )

    def _rewards(self, requests: Sequence[v1.GradeReplyRequest]) -> list[float | None]:
        answers = Batch(self.client, requests, self.deadline, self.patience).grade()
        faults = [each.error for each in answers if each.HasField("error")]
        for fault, count in Counter(faults).items():
            _log.warning("%d of %d completions were not graded: %s", count, len(answers), fault)
        self._faults_in_a_row += len(faults)
        if len(faults) < len(answers):
            self._faults_in_a_row = 0
        elif faults and self._faults_in_a_row >= _MOST_FAULTS_IN_A_ROW:
            raise RuntimeError(
                f"None of the last {self._faults_in_a_row} completions was graded: {faults[-1]}"
            )
        return [self.on_fault if each.HasField("error") else self._reward(each) for each in answers]

    def _reward(self, graded: v1.GradeReplyResponse) -> float:
        verdict = graded.verdict
        is_suspect = any(flag.name != _ONLY_ADVICE for flag in verdict.flags)
        if is_suspect or verdict.status == v1.VERDICT_STATUS_TAMPERED:
            return 0.0
        if graded.solved or not self.partial:
            return float(graded.solved)
        # Only a solved exercise earns it all, even if every test had passed before a time-out.
        total = max(verdict.tests_total + len(verdict.broken), verdict.tests_passed + 1)
        return verdict.tests_passed / total
