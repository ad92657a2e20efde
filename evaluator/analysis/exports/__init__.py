"""Runs in the formats that other tools read. What was not measured is left out, never 0."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from evaluator.analysis.documents import Document
from evaluator.analysis.exports.aider import aider_yaml
from evaluator.analysis.exports.files import export_files
from evaluator.analysis.exports.junit import junit
from evaluator.analysis.exports.predictions import predictions
from evaluator.analysis.exports.rows import csv_table, json_lines, tsv_table
from evaluator.analysis.exports.training import preference, sft
from evaluator.analysis.report import render
from evaluator.errors import InputError

Piece = tuple[str, bytes]
"""A relative path and some of its bytes. The path is empty when the export is one file."""


@dataclass(frozen=True)
class Export:
    runs: Sequence[Document]
    title: str | None = None
    tests_hidden: bool = False


@dataclass(frozen=True)
class ExportFormat:
    write: Callable[[Export], Iterable[Piece]]
    """Gives a file's pieces one after another. They may be of any size."""
    needs_transcripts: bool = False
    needs_tasks: bool = False


def _text(write: Callable[[Sequence[Document]], str]) -> Callable[[Export], Iterable[Piece]]:
    return lambda export: [("", write(export.runs).encode())]


def _report(export: Export) -> Iterator[Piece]:
    title = "Code-editing results" if export.title is None else export.title
    yield "", render(export.runs, title, export.tests_hidden).encode()


def _predictions(export: Export) -> Iterator[Piece]:
    if export.tests_hidden:
        message = "Predictions are the patches, which may quote the tests. Use another format."
        raise InputError(message, "hide_tests")
    yield "", predictions(export.runs).encode()


def _files(export: Export) -> Iterator[Piece]:
    for path, text in export_files(export.runs).items():
        yield path, text.encode()


FORMATS = {
    "tsv": ExportFormat(_text(tsv_table)),
    "csv": ExportFormat(_text(csv_table)),
    "jsonl": ExportFormat(_text(json_lines), needs_transcripts=True),
    "junit": ExportFormat(_text(junit), needs_transcripts=True),
    "aider-yaml": ExportFormat(_text(aider_yaml)),
    "files": ExportFormat(_files, needs_transcripts=True),
    "sft": ExportFormat(_text(sft), needs_transcripts=True),
    "preference": ExportFormat(_text(preference), needs_transcripts=True),
    "predictions": ExportFormat(_predictions, needs_transcripts=True),
    "html": ExportFormat(_report, needs_transcripts=True, needs_tasks=True),
}


def export_format(name: str, also: Sequence[str] = ()) -> ExportFormat:
    """`also` names the formats that the caller writes by itself."""
    if name not in FORMATS:
        known = ", ".join((*FORMATS, *also))
        raise InputError(f"There is no format {name!r}. Use one of: {known}.", "format")
    return FORMATS[name]
