"""The calls that compare and export stored runs."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import asdict
from itertools import combinations

from evaluator_client import v1

from evaluator.analysis import publishing
from evaluator.analysis.comparison import compare_runs, with_significance
from evaluator.analysis.documents import Document
from evaluator.analysis.exports import Export, ExportFormat, export_format
from evaluator.errors import InputError
from evaluator.runs.context import ServiceContext
from evaluator.service.access import AccessPolicy
from evaluator.service.convert import run_message
from evaluator.service.documents import StoredTrial, run_document
from evaluator.service.errors import Context, map_errors
from evaluator.store.trials import TrialFilter, key_of

_MOST_COMPARED = 200
"""The work grows with the square of the number of runs."""
_PIECE_BYTES = 1 << 20


class ResultsServicer:
    access: AccessPolicy
    services: ServiceContext

    async def CompareRuns(
        self, request: v1.CompareRunsRequest, context: Context
    ) -> v1.CompareRunsResponse:
        async with map_errors(context, request):
            if not 2 <= (count := len(request.run_ids)) <= _MOST_COMPARED:
                message = f"A comparison takes from 2 to {_MOST_COMPARED} runs, not {count}."
                raise InputError(message, "run_ids")
            runs = await self._readable_runs(request.run_ids)
            documents = [await self._document(run, with_transcripts=False) for run in runs]
            found = [
                await asyncio.to_thread(compare_runs, a, b, request.worst_case)
                for a, b in combinations(documents, 2)
            ]
            found = await asyncio.to_thread(with_significance, found)
            return v1.CompareRunsResponse(comparisons=(v1.Comparison(**asdict(c)) for c in found))

    async def ExportRuns(
        self, request: v1.ExportRunsRequest, context: Context
    ) -> AsyncIterator[v1.ExportRunsResponse]:
        async with map_errors(context, request):
            kind = export_format(request.format)
            if not request.run_ids:
                raise InputError("Name at least one run to export.", "run_ids")
            runs = {
                run.id: run for run in await self._readable_runs(dict.fromkeys(request.run_ids))
            }
            documents = [await self._document(run, kind.needs_transcripts) for run in runs.values()]
            await asyncio.to_thread(publishing.prepare, documents, request.hide_tests)
            title = request.title if request.HasField("title") else None
            pieces = _pieces(kind, Export(documents, title, request.hide_tests))
            while (piece := await asyncio.to_thread(next, pieces, None)) is not None:
                yield piece

    async def _readable_runs(self, run_ids: Iterable[str]) -> list[v1.Run]:
        try:
            runs = [await self.services.store.runs.get(run_id) for run_id in run_ids]
        except InputError as error:
            error.field = "run_ids"
            raise
        for run in runs:
            self.access.check_reading(run.spec)
        return [run_message(run) for run in runs]

    async def _document(self, run: v1.Run, with_transcripts: bool) -> Document:
        table = self.services.store.trials
        trials: list[StoredTrial] = [
            await table.get(run.id, key_of(trial))
            if with_transcripts and trial.attempts
            else (trial, None)
            for trial in await table.page(run.id, TrialFilter(), None, run.summary.trials)
        ]
        return await asyncio.to_thread(run_document, run, trials)


def _pieces(kind: ExportFormat, export: Export) -> Iterator[v1.ExportRunsResponse]:
    for path, data in kind.write(export):
        for start in range(0, len(data) or 1, _PIECE_BYTES):
            yield v1.ExportRunsResponse(path=path, data=data[start : start + _PIECE_BYTES])
