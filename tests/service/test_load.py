"""More calls at once than the service takes."""

import asyncio
from collections import Counter

import grpc
import pytest
from evaluator_client import v1
from evaluator_client.v1.service_pb2_grpc import EvaluatorServiceStub

from tests.product import CLAMP, free_address, right, server

pytestmark = pytest.mark.toolchain


async def test_each_of_thousands_of_calls_is_answered_or_told_that_there_is_no_room():
    address = free_address()
    request = v1.GradeReplyRequest(exercise=CLAMP, reply=right(), edit_format="whole")
    with server(address):
        async with grpc.aio.insecure_channel(address) as channel:
            grade = EvaluatorServiceStub(channel).GradeReply
            calls = (grade(request) for _ in range(2500))
            answers = await asyncio.gather(*calls, return_exceptions=True)
    ends = Counter(a.code().name if isinstance(a, Exception) else a.solved for a in answers)
    assert ends[True] and ends.keys() <= {True, "RESOURCE_EXHAUSTED"}, ends
