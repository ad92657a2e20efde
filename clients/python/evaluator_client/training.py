"""A suite as a dataset, and the service as a reward, for TRL and verl."""

import json
import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import grpc

from evaluator_client import v1
from evaluator_client.errors import ServiceError
from evaluator_client.synchronous import Client

_log = logging.getLogger(__name__)

_TASK = ("suite", "exercise", "edit_format")
_NO_FAULT_OF_THE_CALLER = (
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.INTERNAL,
)

Completion = str | Sequence[Mapping[str, Any]]
"""Text, or the messages that the model added to the conversation."""


def dataset(
    client: Client,
    suite: str,
    edit_format: str = "whole",
    *,
    languages: Iterable[str] = (),
    limit: int | None = None,
    seed: int | None = None,
) -> list[dict[str, Any]]:
    """A row for each exercise: the `prompt` that a run sends, and what the reward needs."""
    rows = []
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
        rows.append({"prompt": prompt, **task, **verl})
    return rows


def reward_function(
    client: Client,
    *,
    partial: bool = False,
    test_timeout: float = 10,
    deadline: float | None = None,
    eos_token_ids: Collection[int] = (),
    on_fault: float | None = None,
) -> "Reward":
    """1.0 for a solved exercise, and 0.0 for an unsolved, tampered or flagged one.

    `partial` gives an unsolved one its share of the tests. A fault that is not the model's gives
    `on_fault`, as does a completion that is still ungraded `deadline` seconds into its batch. With
    `eos_token_ids`, a completion that ends in another token counts as cut off.
    """
    return Reward(client, partial, test_timeout, deadline, eos_token_ids, on_fault)


@dataclass(frozen=True, eq=False)
class Reward:
    client: Client
    partial: bool
    test_timeout: float
    deadline: float | None
    eos_token_ids: Collection[int]
    on_fault: float | None

    __name__ = "solved"
    """TRL logs the reward under this name."""

    def __call__(
        self, prompts: object = None, completions: Sequence[Completion] = (), **columns: Any
    ) -> Any:
        """In TRL's signature it returns a list of rewards, and with verl's keywords one reward."""
        if "solution_str" in columns:
            return self.compute_score(**columns)
        if missing := [name for name in _TASK if name not in columns]:
            raise ValueError(
                f"The column {missing[0]!r} is missing. Keep all that `dataset` gives."
            )
        tokens = columns.get("completion_ids") or [()] * len(completions)
        rows = zip(completions, tokens, *(columns[name] for name in _TASK), strict=True)
        return self._rewards(
            [
                self._request(_text(completion), dict(zip(_TASK, task, strict=True)), ids)
                for completion, ids, *task in rows
            ]
        )

    def compute_score(
        self,
        data_source: str,
        solution_str: str,
        ground_truth: str,
        extra_info: object = None,
        **_: object,
    ) -> float | None:
        """In verl's signature."""
        return self._rewards([self._request(solution_str, json.loads(ground_truth), ())])[0]

    def _request(
        self, reply: str, task: Mapping[str, Any], tokens: Sequence[int]
    ) -> v1.GradeReplyRequest:
        return v1.GradeReplyRequest(
            **task,
            # Decoded tokens can hold half of a surrogate pair, which no message can.
            reply=reply.encode(errors="replace").decode(),
            truncated=bool(self.eos_token_ids and tokens and tokens[-1] not in self.eos_token_ids),
            grading=v1.GradeOptions(test_timeout=self.test_timeout, reject_flagged=True),
            unordered=True,
        )

    def _rewards(self, requests: Sequence[v1.GradeReplyRequest]) -> list[float | None]:
        rewards = [self.on_fault] * len(requests)
        for index, request in enumerate(requests):
            request.tag = str(index)
        try:
            for graded in self.client.grade_replies(requests, timeout=self.deadline):
                if graded.HasField("error"):
                    _log.warning("A completion was not graded: %s", graded.error)
                else:
                    rewards[int(graded.tag)] = self._reward(graded)
        except ServiceError as error:
            if error.code not in _NO_FAULT_OF_THE_CALLER:
                raise
            _log.warning("Part of a batch was not graded: %s", error)
        return rewards

    def _reward(self, graded: v1.GradeReplyResponse) -> float:
        verdict = graded.verdict
        if verdict.flags or verdict.status == v1.VERDICT_STATUS_TAMPERED:
            return 0.0
        if graded.solved or not self.partial:
            return float(graded.solved)
        # Only a solved exercise earns it all, even if every test had passed before a time-out.
        total = max(verdict.tests_total + len(verdict.broken), verdict.tests_passed + 1)
        return verdict.tests_passed / total


def _text(completion: Completion) -> str:
    if isinstance(completion, str):
        return completion
    return str(completion[-1].get("content") or "") if completion else ""
