"""The calls about suites and exercises, for callers that bring their own model."""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from evaluator_client import v1

from evaluator.attempt import EditedFiles, Ending, Message, Reply
from evaluator.edits import EditRules, apply_reply, check_format
from evaluator.errors import EvaluatorError, InputError
from evaluator.exercise import Exercise, Solution
from evaluator.findings import Audit
from evaluator.prompts.conversations import edit_format_of, first_prompt, tools_of
from evaluator.runs.conditions import require_sandbox
from evaluator.runs.context import ServiceContext
from evaluator.runs.grade_reply import Submission, grade_reply
from evaluator.runs.plan import selected
from evaluator.runs.suite_cache import SuiteCache
from evaluator.runs.validation import check_each
from evaluator.service.access import AccessPolicy
from evaluator.service.batches import answer_batch
from evaluator.service.convert import from_message, given, printable, solution_of, to_message
from evaluator.service.errors import Context, map_errors
from evaluator.service.paging import Page
from evaluator.spec import Feedback, GradeOptions, Selection, TrialOptions
from evaluator.spec.checks import between, require
from evaluator.spec.options import check, flatten
from evaluator.suites import Suite, load_suite
from evaluator.suites.order import natural
from evaluator.uploads import resolve
from evaluator.verdict import Validation

if TYPE_CHECKING:
    from evaluator.audit import Adviser


class ExerciseServicer:
    access: AccessPolicy
    services: ServiceContext
    suite_cache: SuiteCache

    async def ListSuites(
        self, request: v1.ListSuitesRequest, context: Context
    ) -> v1.ListSuitesResponse:
        async with map_errors(context, request):
            page = Page(request)
            sources = self.access.suites
            names, token = page.cut(sorted(n for n in sources if n > (page.after or "")), str)
            suites = [await self.suite_cache.suite(sources[name]) for name in names]
            return v1.ListSuitesResponse(
                suites=map(_suite_message, names, suites), next_page_token=token
            )

    async def ListExercises(
        self, request: v1.ListExercisesRequest, context: Context
    ) -> v1.ListExercisesResponse:
        async with map_errors(context, request):
            page, selection = Page(request), from_message(Selection, request.selection)
            suite = await self.suite_cache.suite(self._source(selection.suite))
            after = natural(page.after or "")
            found = [each for each in selected(suite, selection) if natural(each.id) > after]
            exercises, token = page.cut(found, lambda exercise: exercise.id)
            messages = await asyncio.to_thread(lambda: [_listed(each) for each in exercises])
            return v1.ListExercisesResponse(exercises=messages, next_page_token=token)

    async def GetExercise(self, request: v1.GetExerciseRequest, context: Context) -> v1.Exercise:
        async with map_errors(context, request):
            exercise, options = await self._exercise(request)
            edit_format = edit_format_of(exercise, options)
            functions = tools_of(exercise, options)
            return to_message(
                v1.Exercise,
                exercise,
                files=exercise.stub,
                tags=exercise.all_tags,
                edit_format=edit_format,
                tools=[json.dumps({"type": "function", "function": each}) for each in functions],
                prompt=first_prompt(exercise, options),
            )

    async def ValidateExercises(
        self, request: v1.ValidateExercisesRequest, context: Context
    ) -> AsyncIterator[v1.ValidateExercisesResponse]:
        async with map_errors(context, request):
            selection = from_message(Selection, request.selection)
            source = self._source(selection.suite)
            options = await self._grading(source, request.grading)
            repeat = request.repeat if request.HasField("repeat") else 1
            require(between(1, 1000), repeat, "repeat")
            exercises = selected(await asyncio.to_thread(load_suite, source), selection)
            grader, queue = self.services.grader, secrets.token_hex(6)
            validate = partial(grader.validate, options=options, repeat=repeat, queue=queue)
            async with aclosing(check_each(self.services, exercises, validate)) as events:
                async for event in events:
                    response = v1.ValidateExercisesResponse(total=len(exercises))
                    if isinstance(event, Validation):
                        response.validation.CopyFrom(to_message(v1.Validation, event))
                    else:
                        response.notice.CopyFrom(to_message(v1.Notice, event))
                    yield response

    async def AuditExercises(
        self, request: v1.AuditExercisesRequest, context: Context
    ) -> AsyncIterator[v1.AuditExercisesResponse]:
        from evaluator.audit import Audited, Auditor, Effort  # It loads all of `mining`.

        async with map_errors(context, request):
            selection = from_message(Selection, request.selection)
            source = self._source(selection.suite)
            effort = Effort(request.variants) if request.HasField("variants") else Effort()
            require(between(1, 10_000), effort.variants, "variants")
            auditor = Auditor(
                self.services.grader,
                await self._grading(source, request.grading),
                effort,
                queue=secrets.token_hex(6),
                reviewer=await self._adviser(request, "review_with"),
                strengthener=await self._adviser(request, "strengthen_with"),
            )
            exercises = selected(await asyncio.to_thread(load_suite, source), selection)
            async with aclosing(check_each(self.services, exercises, auditor.audit)) as events:
                async for event in events:
                    response = v1.AuditExercisesResponse(total=len(exercises))
                    if isinstance(event, Audited):
                        whole = vars(event) | vars(event.audit or Audit(""))
                        response.audit.CopyFrom(to_message(v1.Audit, whole))
                    else:
                        response.notice.CopyFrom(to_message(v1.Notice, event))
                    yield response

    async def _adviser(self, request: v1.AuditExercisesRequest, field: str) -> "Adviser | None":
        from evaluator.audit import Adviser

        if not (asked := given(request).get(field)):
            return None
        if field == "strengthen_with":
            self.access.check_own_code(field)
        return await asyncio.to_thread(Adviser, self.access.model(flatten({"model": asked})))

    async def ApplyEdit(self, request: v1.ApplyEditRequest, context: Context) -> v1.Edit:
        async with map_errors(context, request):
            edit_format, rules = request.edit_format or "diff", EditRules(strict=request.strict)
            check_format(edit_format)
            files = dict(request.files)
            result = await asyncio.to_thread(apply_reply, files, request.reply, edit_format, rules)
            return to_message(v1.Edit, result, diff=None)

    async def GradeReply(
        self, request: v1.GradeReplyRequest, context: Context
    ) -> v1.GradeReplyResponse:
        async with map_errors(context, request):
            return await self._grade(request, context.peer())

    async def GradeReplies(
        self, requests: AsyncIterator[v1.GradeReplyRequest], context: Context
    ) -> AsyncIterator[v1.GradeReplyResponse]:
        peer = context.peer()

        async def answer(request: v1.GradeReplyRequest) -> v1.GradeReplyResponse:
            try:
                return await self._grade(request, peer)
            except EvaluatorError as error:
                return v1.GradeReplyResponse(tag=request.tag, error=printable(str(error)))

        answers = answer_batch(requests, answer, 4 * self.services.grader.slots)
        async with map_errors(context), aclosing(answers):
            async for response in answers:
                yield response

    async def _grade(self, request: v1.GradeReplyRequest, caller: str) -> v1.GradeReplyResponse:
        self.access.check_own_code("reply")
        grading = await self._grading(self._source(request.suite), request.grading)
        exercise, options = await self._exercise(request)
        files = solution_of(request.files) or exercise.stub
        level = Feedback(given(request).get("feedback", Feedback.FULL))
        submission = Submission(
            exercise,
            files,
            _reply(request, files),
            tuple(Message(each.role, each.content) for each in request.prompt),
            replace(options, strict=request.strict, feedback=level),
            grading,
            caller,
            request.fail_fast,
        )
        graded = await grade_reply(self.services, submission)
        return to_message(v1.GradeReplyResponse, graded, tag=request.tag, error=None)

    async def _exercise(
        self, request: v1.GetExerciseRequest | v1.GradeReplyRequest
    ) -> tuple[Exercise, TrialOptions]:
        options = TrialOptions(edit_format=request.edit_format or None)
        if options.edit_format:
            check_format(options.edit_format)
        return await self.suite_cache.exercise(
            self._source(request.suite), request.exercise
        ), options

    def _source(self, asked: str) -> str:
        return resolve(self.access.suite(asked or Selection.suite))

    async def _grading(self, source: str, message: v1.GradeOptions) -> GradeOptions:
        options = from_message(GradeOptions, message)
        check(options)
        await require_sandbox(options, self.services.grader)
        return self.access.grading(source, options)


def _reply(request: v1.GradeReplyRequest, files: Solution) -> Reply:
    if request.solution and request.reply:
        raise InputError("Give only one of reply and solution.", "solution")
    ending = Ending.TRUNCATED if request.truncated else Ending.COMPLETE
    if request.solution:
        solved = {**files, **solution_of(request.solution)}
        return Reply("", ending=ending, payload=EditedFiles(solved))
    return Reply(request.reply, ending=ending)


def _suite_message(name: str, suite: Suite) -> v1.Suite:
    languages = sorted({exercise.language for exercise in suite.exercises})
    return v1.Suite(name=name, exercise_count=len(suite.exercises), languages=languages)


def _listed(exercise: Exercise) -> v1.Exercise:
    unset = dict.fromkeys(("instructions", "files", "edit_format", "prompt", "tools"))
    return to_message(v1.Exercise, exercise, tags=exercise.all_tags, **unset)
