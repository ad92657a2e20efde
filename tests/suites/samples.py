"""Tasks of our own in the shapes of the public suites, and a way to grade answers to them."""

import gzip
import json
from pathlib import Path

from evaluator_client import v1

DOUBLE = {
    "task_id": "Own/0",
    "prompt": 'def half(n):\n    return n / 2\n\n\ndef double(n):\n    """Twice n."""\n',
    "entry_point": "double",
    "canonical_solution": "    return 2 * n\n",
    "test": "def check(candidate):\n    assert half(candidate(4)) == 4\n"
    "    assert candidate(-1337) == -2674\n",
}


def json_lines(path: Path, *rows) -> Path:
    data = "".join(json.dumps(row) + "\n" for row in rows).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def graded(client, suite, exercise, path, code):
    """The response to a reply that makes `code` the whole file."""
    reply = f"{path}\n```\n{code}\n```\n"
    request = v1.GradeReplyRequest(
        suite=str(suite), exercise=exercise, reply=reply, edit_format="whole"
    )
    [response] = client.grade_replies([request])
    assert not response.error
    return response


def validities(client, suite):
    request = v1.ValidateExercisesRequest(selection=v1.Selection(suite=str(suite)))
    found = (e.validation for e in client.validate_exercises(request) if e.HasField("validation"))
    return {each.exercise: (each.status, each.detail) for each in found}


def all_valid(*ids):
    return dict.fromkeys(ids, (v1.VALIDITY_OK, ""))
