"""The `runs` table: finding runs, and the lease that gives each one owning process."""

import inspect
import json
import secrets
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache

from evaluator.analysis import results, tally
from evaluator.analysis.rates import score_tallies
from evaluator.analysis.results import TrialRecord
from evaluator.digest import digest
from evaluator.errors import InputError
from evaluator.spec import RunSpec
from evaluator.spec.codec import spec_from_plain, spec_to_plain
from evaluator.store import trials
from evaluator.store.bundle import BundledRun
from evaluator.store.codec import encode
from evaluator.store.database import Database
from evaluator.store.leases import Leases
from evaluator.store.records import NotFoundError, Run, State, Stop, StopCause
from evaluator.store.requests import Request, RequestReusedError
from evaluator.store.sqlite_file import adjust_reserve

_ACTIVE = "state IN ('queued', 'running')"
_SHOWN_STATE = f"CASE WHEN {_ACTIVE} AND NOT alive(owner) THEN 'interrupted' ELSE state END"


@dataclass(frozen=True)
class RunFilter:
    state: State | None = None
    model: str | None = None
    label: str | None = None


class RunTable:
    def __init__(self, database: Database, leases: Leases) -> None:
        self._database = database
        self._leases = leases
        database.define("alive", leases.alive)

    async def create(
        self, run: Run, planned: trials.Planned, request: Request, adoptable: bool
    ) -> Run:
        """Stores a run that this process owns, or returns the one that the request made before."""

        def work(db: sqlite3.Connection) -> Run:
            if earlier := _requested(db, request):
                return earlier
            _insert(db, run, request)
            trials.insert_planned(db, run, planned)
            query = "UPDATE runs SET owner = ?, adoptable = ? WHERE id = ?"
            db.execute(query, (self._leases.enter(), adoptable, run.id))
            return read_run(db, run.id)

        return await self._database.write(work)

    async def add_finished(
        self, run: Run, records: Sequence[TrialRecord], request: Request, stop: Stop
    ) -> Run:
        """As `create`, for a run that ended elsewhere and has no transcripts."""

        def work(db: sqlite3.Connection) -> Run:
            if earlier := _requested(db, request):
                return earlier
            _insert(db, run, request)
            trials.insert_whole(db, run, map(trials.without_transcripts, records))
            db.execute(
                "UPDATE runs SET state = ?, stop_cause = ?, error = ? WHERE id = ?",
                (stop.state, stop.cause, encode(stop.error), run.id),
            )
            return read_run(db, run.id)

        return await self._database.write(work)

    async def add_bundled(self, bundled: Iterable[BundledRun]) -> list[Run]:
        """All or none. A run keeps its id unless another has it."""

        def add(db: sqlite3.Connection, each: BundledRun) -> Run:
            run = each.run
            if db.execute("SELECT 1 FROM runs WHERE id = ?", (run.id,)).fetchone():
                run = replace(run, id=secrets.token_hex(6))
            _insert(db, run, Request(None, ""))
            trials.insert_whole(db, run, each.trials)
            created, ended = run.create_time.timestamp(), (run.end_time or run.create_time)
            db.execute(
                "UPDATE runs SET state = ?, stop_cause = ?, error = ?, created = ?, started = ?,"
                " touched = ?, earlier_seconds = ?, from_bundle = 1 WHERE id = ?",
                (
                    run.state,
                    run.stop_cause,
                    encode(run.error),
                    created,
                    ended.timestamp(),
                    ended.timestamp(),
                    run.seconds,
                    run.id,
                ),
            )
            return read_run(db, run.id)

        return await self._database.write(lambda db: [add(db, each) for each in bundled])

    async def sources(self) -> list[str]:
        """The suites and files that stored runs name."""
        query = (
            "SELECT json_extract(spec, '$.selection.suite') FROM runs"
            " UNION SELECT json_extract(spec, '$.replies') FROM runs"
        )
        return await self._database.read(lambda db: [source for (source,) in db.execute(query)])

    async def revision(self, run_id: str) -> tuple[object, ...]:
        """Changes whenever the run does, and is much cheaper to read."""
        query = f"SELECT touched, {_SHOWN_STATE} FROM runs WHERE id = ?"
        return await self._database.read(
            lambda db: tuple(db.execute(query, (run_id,)).fetchone() or ())
        )

    async def requested(self, request: Request, completed: bool = True) -> Run | None:
        """The run that it made before. Until its spec is `completed`, one may be missed."""
        return await self._database.read(lambda db: _requested(db, request, completed))

    async def get(self, prefix: str) -> Run:
        return await self._database.read(lambda db: read_run(db, _resolve(db, prefix)))

    async def page(self, wanted: RunFilter, before: int | None, size: int) -> list[tuple[int, Run]]:
        """Newest first, each with the serial number that `before` takes."""
        query = (
            "SELECT serial, id FROM runs WHERE (:before IS NULL OR serial < :before)"
            f" AND (:state IS NULL OR :state = {_SHOWN_STATE})"
            " AND (:model IS NULL"
            "  OR :model IN (json_extract(spec, '$.model.model'), json_extract(spec, '$.name')))"
            " AND (:label IS NULL OR :label = json_extract(spec, '$.label'))"
            " ORDER BY serial DESC LIMIT :size"
        )
        values = {**vars(wanted), "before": before, "size": size}
        return await self._database.read(
            lambda db: [(n, read_run(db, id_)) for n, id_ in db.execute(query, values).fetchall()]
        )

    async def claim(self, run_id: str, spec: RunSpec, adoptable: bool) -> Run | None:
        """Takes the lease of a run and reopens its errors, unless a live process has the lease."""
        return await self._database.write(lambda db: self._claim(db, run_id, adoptable, spec))

    async def adopt(self) -> list[Run]:
        """Takes the leases of the runs whose server was stopped or killed."""
        query = "SELECT id FROM runs WHERE adoptable AND NOT alive(owner)"
        if not await self._database.read(lambda db: db.execute(query).fetchall()):
            return []
        return await self._database.write(
            lambda db: [
                run
                for (id_,) in db.execute(query).fetchall()
                if (run := self._claim(db, id_, adoptable=True))
            ]
        )

    async def begin(self, run_id: str, conditions: Mapping[str, str]) -> None:
        """Verdicts from another grader go in the same step, so that no score holds both kinds."""

        def work(db: sqlite3.Connection) -> None:
            if (run := read_run(db, run_id)).conditions.get("grader") != conditions["grader"]:
                trials.start_again(db, run)
            query = "UPDATE runs SET state = 'running', conditions = ? WHERE id = ?"
            db.execute(query, (encode(conditions), run_id))

        await self._database.write(work)

    async def release(self, run_id: str, stop: Stop) -> None:
        query = (
            "UPDATE runs SET state = ?, stop_cause = ?, error = ?, owner = NULL, cancelling = 0,"
            " adoptable = adoptable AND ?, touched = ? WHERE id = ?"
        )
        values = (stop.state, stop.cause, encode(stop.error), stop.by_shutdown, time.time(), run_id)
        await self._database.write(lambda db: db.execute(query, values).rowcount)

    async def cancel(self, run_id: str) -> None:
        """Asks the run's owner to stop. A run that lost its owner is cancelled here and now."""

        def work(db: sqlite3.Connection) -> None:
            db.execute(
                "UPDATE runs SET state = 'cancelled', stop_cause = NULL, error = NULL,"
                f" owner = NULL, adoptable = 0 WHERE id = ? AND {_SHOWN_STATE} = 'interrupted'",
                (run_id,),
            )
            db.execute(
                f"UPDATE runs SET cancelling = 1, adoptable = 0 WHERE id = ? AND {_ACTIVE}",
                (run_id,),
            )

        await self._database.write(work)

    async def cancelling(self, run_id: str) -> bool:
        query = "SELECT 1 FROM runs WHERE id = ? AND cancelling"
        return bool(await self._database.read(lambda db: db.execute(query, (run_id,)).fetchall()))

    async def delete(self, run_id: str) -> bool:
        """Deletes a run, unless a live process has its lease."""
        adjust_reserve(self._database.folder)
        query = "DELETE FROM runs WHERE id = ? AND NOT alive(owner)"
        return bool(await self._database.write(lambda db: db.execute(query, (run_id,)).rowcount))

    def _claim(
        self, db: sqlite3.Connection, run_id: str, adoptable: bool, spec: RunSpec | None = None
    ) -> Run | None:
        query = (
            "UPDATE runs SET state = 'queued', stop_cause = NULL, error = NULL, owner = :owner,"
            " adoptable = :adoptable, cancelling = 0, spec = coalesce(:spec, spec),"
            " earlier_seconds = earlier_seconds + touched - started, started = :now, touched = :now"
            " WHERE id = :id AND NOT alive(owner)"
        )
        values = {
            "id": run_id,
            "owner": self._leases.enter(),
            "adoptable": adoptable,
            "spec": spec and encode(spec_to_plain(spec)),
            "now": time.time(),
        }
        if not db.execute(query, values).rowcount:
            return None
        trials.reopen_errors(db, read_run(db, run_id))
        return read_run(db, run_id)


def read_run(db: sqlite3.Connection, run_id: str) -> Run:
    query = f"SELECT *, {_SHOWN_STATE} AS shown FROM runs WHERE id = ?"
    if not (row := db.execute(query, (run_id,)).fetchone()):
        raise _no_run(run_id)
    spec, state = _spec_of(row), State(row["shown"])
    return Run(
        run_id,
        spec,
        state,
        json.loads(row["conditions"]),
        *score_tallies(trials.tallies(db, run_id), spec.trial),
        create_time=datetime.fromtimestamp(row["created"], UTC),
        end_time=None if state.active else datetime.fromtimestamp(row["touched"], UTC),
        seconds=row["earlier_seconds"] + row["touched"] - row["started"],
        error=json.loads(row["error"] or "null"),
        stop_cause=row["stop_cause"] and StopCause(row["stop_cause"]),
        from_bundle=bool(row["from_bundle"]),
    )


def rescore(db: sqlite3.Connection) -> None:
    """Rebuilds, from their attempts, the scores that other rules of scoring made."""
    query = "SELECT id, spec FROM runs WHERE scoring IS NOT ? AND NOT alive(owner)"
    for row in db.execute(query, (scoring_version(),)).fetchall():
        trials.rebuild(db, row["id"], _spec_of(row).trial)
        db.execute("UPDATE runs SET scoring = ? WHERE id = ?", (scoring_version(), row["id"]))


def has_stale_scores(db: sqlite3.Connection) -> bool:
    query = "SELECT 1 FROM runs WHERE scoring IS NOT ? LIMIT 1"
    return bool(db.execute(query, (scoring_version(),)).fetchall())


@cache
def scoring_version() -> str:
    """Of the code that counts, so that no release has to remember to raise it."""
    return digest([inspect.getsource(module) for module in (results, tally)])[:16]


def _spec_of(row: sqlite3.Row) -> RunSpec:
    return spec_from_plain(json.loads(row["spec"]))


def _insert(db: sqlite3.Connection, run: Run, request: Request) -> None:
    now = time.time()
    db.execute(
        "INSERT INTO runs (id, request_id, request_digest, spec, conditions, state,"
        " scoring, created, started, touched) VALUES (?, ?, ?, ?, ?, 'queued', ?, ?, ?, ?)",
        (
            run.id,
            request.id,
            request.digest,
            encode(spec_to_plain(run.spec)),
            encode(run.conditions),
            scoring_version(),
            now,
            now,
            now,
        ),
    )


def _resolve(db: sqlite3.Connection, prefix: str) -> str:
    query = "SELECT id FROM runs WHERE id >= ? AND id < ? LIMIT 2"
    found = [id_ for (id_,) in db.execute(query, (prefix, f"{prefix}~"))]
    if not prefix or not found:
        raise _no_run(prefix)
    if len(found) > 1:
        raise InputError(f"Several runs begin with {prefix!r}. Give more of the id.", "run_id")
    return str(found[0])


def _no_run(run_id: str) -> NotFoundError:
    return NotFoundError(f"There is no run {run_id!r}. `evaluator list` shows the runs.", "run_id")


def _requested(db: sqlite3.Connection, request: Request, completed: bool = True) -> Run | None:
    query = "SELECT id, request_digest FROM runs WHERE request_id = ?"
    if not (row := db.execute(query, (request.id,)).fetchone()):
        return None
    if row["request_digest"] not in (request.digest, request.recomputed):
        if not completed:
            return None
        raise RequestReusedError(
            f"This request id made the run {row['id']}, with another spec. Use a new id.",
            "request_id",
        )
    return read_run(db, row["id"])
