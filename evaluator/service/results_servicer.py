"""The calls that compare, export and import runs."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import combinations
from pathlib import Path

from evaluator_client import v1

from evaluator import uploads
from evaluator.analysis import publishing
from evaluator.analysis.comparison import compare_runs, with_significance
from evaluator.analysis.documents import Document
from evaluator.analysis.exports import Export, ExportFormat, Piece, export_format
from evaluator.analysis.pooling import pools
from evaluator.analysis.tasks import task_documents
from evaluator.errors import InputError
from evaluator.runs.context import ServiceContext
from evaluator.runs.review import exercises_of
from evaluator.runs.suite_cache import SuiteCache
from evaluator.service.access import AccessPolicy
from evaluator.service.convert import run_message, trial_message
from evaluator.service.documents import run_document, trial_documents
from evaluator.service.errors import Context, map_errors
from evaluator.store.bundle import BundledRun, read_bundle, write_bundle
from evaluator.store.trials import TrialFilter

_MOST_COMPARED = 200
"""The work grows with the square of the number of runs."""
_PIECE_BYTES = 1 << 20
_BUNDLE = "bundle"
"""The one format that is made from the store's own records, not from documents."""


class ResultsServicer:
    access: AccessPolicy
    services: ServiceContext
    suite_cache: SuiteCache

    async def CompareRuns(
        self, request: v1.CompareRunsRequest, context: Context
    ) -> v1.CompareRunsResponse:
        async with map_errors(context, request):
            if not 2 <= (count := len(request.run_ids)) <= _MOST_COMPARED:
                message = f"A comparison takes from 2 to {_MOST_COMPARED} runs, not {count}."
                raise InputError(message, "run_ids")
            runs = await self._readable_runs(request.run_ids)
            documents = [await self._document(run, with_transcripts=False) for run in runs]
            pooled = await asyncio.to_thread(pools, documents)
            return v1.CompareRunsResponse(
                comparisons=await _compared(documents, request),
                pooled=await _compared(pooled, request),
            )

    async def ExportRuns(
        self, request: v1.ExportRunsRequest, context: Context
    ) -> AsyncIterator[v1.ExportRunsResponse]:
        async with map_errors(context, request):
            if not request.run_ids:
                raise InputError("Name at least one run to export.", "run_ids")
            if request.format == _BUNDLE:
                for part in _pieces([("", await self._bundle(request))]):
                    yield part
                return
            kind = export_format(request.format, also=[_BUNDLE])
            runs = {
                run.id: run for run in await self._readable_runs(dict.fromkeys(request.run_ids))
            }
            documents = [await self._document(run, kind.needs_transcripts) for run in runs.values()]
            for document in documents if kind.needs_tasks and not request.hide_tests else ():
                document |= await self._tasks(document)
            await asyncio.to_thread(publishing.prepare, documents, request.hide_tests)
            title = request.title if request.HasField("title") else None
            pieces = _pieces(_written(kind, Export(documents, title, request.hide_tests)))
            while (piece := await asyncio.to_thread(next, pieces, None)) is not None:
                yield piece

    async def ImportRuns(
        self, request: v1.ImportRunsRequest, context: Context
    ) -> v1.ImportRunsResponse:
        async with map_errors(context, request):
            self.access.check_file(request.source, "source")
            path = Path(uploads.resolve(request.source, "source"))
            # A value that fits no message would make every later listing fail.
            bundled = await asyncio.to_thread(read_bundle, path, run_message, trial_message)
            runs = await self.services.store.runs.add_bundled(bundled)
            return v1.ImportRunsResponse(runs=map(run_message, runs))

    async def _bundle(self, request: v1.ExportRunsRequest) -> bytes:
        if request.hide_tests:
            message = "A bundle holds a run whole, so it can't hide the tests. Use another format."
            raise InputError(message, "hide_tests")
        store, bundled = self.services.store, {}
        for run_id in request.run_ids:
            run = await store.runs.get(run_id)
            self.access.check_reading(run.spec)
            trials = [each async for batch in store.trials.batches(run.id) for each in batch]
            bundled[run.id] = BundledRun(run, trials)
        return await asyncio.to_thread(write_bundle, list(bundled.values()))

    async def _readable_runs(self, run_ids: Iterable[str]) -> list[v1.Run]:
        try:
            runs = [await self.services.store.runs.get(run_id) for run_id in run_ids]
        except InputError as error:
            error.field = "run_ids"
            raise
        for run in runs:
            self.access.check_reading(run.spec)
        return [run_message(run) for run in runs]

    async def _tasks(self, document: Document) -> Document:
        run = await self.services.store.runs.get(document["id"])
        ids = {trial["exercise"] for trial in document["trials"]}
        exercises = await exercises_of(run, ids, self.suite_cache)
        return await asyncio.to_thread(task_documents, exercises)

    async def _document(self, run: v1.Run, with_transcripts: bool) -> Document:
        table = self.services.store.trials
        trials: list[Document] = []
        # The store holds an empty transcript for each attempt that was made elsewhere.
        if with_transcripts and not run.spec.imported:
            async for batch in table.batches(run.id):
                trials += await asyncio.to_thread(trial_documents, batch)
        else:
            records = await table.page(run.id, TrialFilter(), None, run.summary.trials)
            trials = await asyncio.to_thread(trial_documents, [(each, None) for each in records])
        return await asyncio.to_thread(run_document, run, trials)


async def _compared(runs: list[Document], request: v1.CompareRunsRequest) -> list[v1.Comparison]:
    compare = partial(compare_runs, worst_case=request.worst_case, first_try=request.first_try)
    found = [await asyncio.to_thread(compare, a, b) for a, b in combinations(runs, 2)]
    return [v1.Comparison(**asdict(c)) for c in await asyncio.to_thread(with_significance, found)]


def _written(kind: ExportFormat, export: Export) -> Iterator[Piece]:
    """A generator, so that the writing happens in the thread that asks for the first piece."""
    yield from kind.write(export)


def _pieces(files: Iterable[Piece]) -> Iterator[v1.ExportRunsResponse]:
    for path, data in files:
        for start in range(0, len(data) or 1, _PIECE_BYTES):
            yield v1.ExportRunsResponse(path=path, data=data[start : start + _PIECE_BYTES])
