import asyncio
import inspect
from pathlib import Path

import grpc
import pytest
from evaluator_client import AsyncClient, Client, ServiceError, v1
from evaluator_client.v1.service_pb2_grpc import EvaluatorServiceStub
from google.rpc import error_details_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from grpc_status import rpc_status

from tests.edits import scaling
from tests.product import CLAMP, finished, right, spec, starter, wrong

pytestmark = pytest.mark.toolchain

SERVICE = "evaluator.v1.EvaluatorService"


@pytest.fixture
def channel(address):
    with grpc.insecure_channel(address) as channel:
        yield channel


def test_reflection_describes_the_service(channel):
    database = ProtoReflectionDescriptorDatabase(channel)
    assert SERVICE in database.get_services()
    [service] = database.FindFileContainingSymbol(SERVICE).service
    assert "WatchRun" in [method.name for method in service.method]


@pytest.mark.parametrize(
    ("fields", "path"),
    [
        ({"selection": {"suite": "x" * 9000}}, "spec.selection.suite"),
        ({"selection": {"languages": ["cobol"]}}, "spec.selection.languages"),
        ({"selection": {"limit": 0}}, "spec.selection.limit"),
        ({"trial": {"edit_format": "sed"}}, "spec.trial.edit_format"),
        ({"trial": {"attempts": 0}}, "spec.trial.attempts"),
        ({"trial": {"protocol": 9}}, "spec.trial.protocol"),
        ({"model": {"params_json": "[1]"}}, "spec.model.params_json"),
        ({"model": {"temperature": float("nan")}}, "spec.model.temperature"),
        ({"grading": {"test_timeout": 0}}, "spec.grading.test_timeout"),
        ({"pace": {"concurrency": -1}}, "spec.pace.concurrency"),
        ({"samples": 100_000}, "spec.samples"),
    ],
)
def test_a_wrong_request_is_refused_with_details_that_name_the_field(channel, client, fields, path):
    with pytest.raises(grpc.RpcError) as caught:
        EvaluatorServiceStub(channel).CreateRun(v1.CreateRunRequest(spec=fields))
    details = error_details_pb2.BadRequest()
    rpc_status.from_call(caught.value).details[0].Unpack(details)
    assert caught.value.code() is grpc.StatusCode.INVALID_ARGUMENT
    assert details.field_violations[0].field == path
    assert list(client.list_runs()) == []


def test_a_request_id_makes_one_run(client):
    run = client.create_run(spec("noop"), request_id="once")
    assert client.create_run(spec("noop"), request_id="once").id == run.id
    with pytest.raises(ServiceError) as caught:
        client.create_run(spec("noop", samples=2), request_id="once")
    assert (caught.value.code, caught.value.field) == (grpc.StatusCode.ALREADY_EXISTS, "request_id")


def test_a_watch_goes_on_from_its_cursor_and_ends_with_the_run(client):
    run = client.create_run(spec("noop", samples=250))
    events = list(client.watch(run.id))
    trials = [event for event in events if event.HasField("trial")]
    assert sorted(event.trial.sample for event in trials) == list(range(250))
    assert events[-1].run.state == v1.STATE_SUCCEEDED
    assert not trials[0].trial.attempts[0].HasField("transcript")
    assert list(client.watch(run.id, cursor=trials[9].cursor)) == [*trials[10:], events[-1]]


def test_lists_come_in_pages_and_take_filters(channel, client):
    stub = EvaluatorServiceStub(channel)
    older, newer = finished(client, spec("noop", samples=3)), finished(client, spec())
    first = stub.ListRuns(v1.ListRunsRequest(page_size=1))
    second = stub.ListRuns(v1.ListRunsRequest(page_size=1, page_token=first.next_page_token))
    assert (list(first.runs), list(second.runs), second.next_page_token) == ([newer], [older], "")
    assert list(client.list_runs(model="noop", state=v1.STATE_SUCCEEDED)) == [older]
    assert list(client.list_runs(state=v1.STATE_FAILED)) == []

    request = v1.ListTrialsRequest(run_id=older.id, page_size=2, language="python")
    request.page_token = stub.ListTrials(request).next_page_token
    assert [trial.sample for trial in stub.ListTrials(request).trials] == [2]
    assert list(client.list_trials(older.id, outcome=v1.OUTCOME_SOLVED)) == []
    request.language = "go"
    with pytest.raises(grpc.RpcError, match="same filters"):
        stub.ListTrials(request)


def test_a_client_runs_the_retry_itself_and_nothing_is_stored(client):
    assert "starter" in [suite.name for suite in client.list_suites()]
    assert CLAMP in [each.id for each in client.list_exercises()]
    exercise = client.get_exercise("starter", CLAMP, "whole")
    assert exercise.files == starter().stub and exercise.instructions.strip() in str(
        exercise.prompt[-1].content
    )
    assert client.apply_edit(exercise.files, right(), "whole").files == starter().reference

    request = v1.GradeReplyRequest(exercise=CLAMP, reply=wrong(), edit_format="whole")
    first = client.grade_reply(request)
    request.MergeFrom(v1.GradeReplyRequest(reply=right(), files=first.edit.files))
    second = client.grade_reply(request)
    assert (first.solved, first.verdict.status) == (False, v1.VERDICT_STATUS_FAILED)
    assert (bool(first.feedback), second.solved, second.feedback) == (True, True, "")
    assert list(client.list_runs()) == []


@pytest.mark.parametrize("path", ["clamp_test.py", "conftest.py", "../outside.py", "/outside.py"])
def test_given_files_must_be_editable(client, path):
    with pytest.raises(ServiceError) as caught:
        client.grade_reply(v1.GradeReplyRequest(exercise=CLAMP, reply=right(), files={path: ""}))
    assert caught.value.field == "files"


def test_a_batch_is_answered_in_order_and_outlives_a_wrong_request(client):
    asked = [(CLAMP, right()), ("python/nothing", right()), (CLAMP, "No.")] * 5
    requests = [
        v1.GradeReplyRequest(exercise=exercise, reply=reply, edit_format="whole", tag=str(number))
        for number, (exercise, reply) in enumerate(asked)
    ]
    answers = list(client.grade_replies(requests))
    assert [answer.tag for answer in answers] == [request.tag for request in requests]
    expected = [(True, False), (False, True), (False, False)] * 5
    assert [(answer.solved, answer.HasField("error")) for answer in answers] == expected


def test_an_oversized_reply_is_refused(client):
    with pytest.raises(ServiceError) as caught:
        client.apply_edit({}, "x" * (5 << 20))
    assert caught.value.code is grpc.StatusCode.RESOURCE_EXHAUSTED


def test_a_megabyte_of_near_misses_is_answered(client):
    edit = client.apply_edit(scaling.FILES, scaling.SHAPES["near-miss blocks"](1_000_000))
    assert edit.status == v1.EDIT_STATUS_MALFORMED and len(edit.error) < 20_000


async def test_fifty_clients_at_once_meet_no_failed_call(address):
    async def one_client(number):
        async with AsyncClient(address) as client:
            run = await client.create_run(spec("noop", samples=2000 if number % 2 else 1))
            assert run.id in [each.id async for each in client.list_runs()]
            if number % 2:
                await client.cancel_run(run.id)
            return (await client.wait(run.id)).state

    work = asyncio.gather(*map(one_client, range(50)))
    async with grpc.aio.insecure_channel(address) as channel:
        check = health_pb2_grpc.HealthStub(channel).Check
        while not work.done():
            answer = await check(health_pb2.HealthCheckRequest(service=SERVICE), timeout=30)
            assert answer.status == health_pb2.HealthCheckResponse.SERVING
            await asyncio.wait([work], timeout=0.1)
    assert await work == [v1.STATE_SUCCEEDED, v1.STATE_CANCELLED] * 25


def test_the_example_in_the_clients_readme_runs(address, capsys):
    readme = (Path(__file__).parents[2] / "clients/python/README.md").read_text()
    example = readme.split("```python\n")[1].split("```")[0]
    exec(example.replace("127.0.0.1:50051", address), {})
    printed = capsys.readouterr().out
    assert "solve rate: 1.0\nsolved: False\n" in printed and "test" in printed.split("False")[1]


def test_the_two_clients_have_the_same_methods():
    def methods(kind):
        public = {n: each for n, each in vars(kind).items() if callable(each) and n[0] != "_"}
        return {name: list(inspect.signature(each).parameters) for name, each in public.items()}

    assert methods(AsyncClient) == methods(Client)
