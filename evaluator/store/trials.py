"""Trials, their attempts, and the tallies and events that change with them in one transaction."""

import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from evaluator.analysis.results import AttemptRecord, TrialRecord
from evaluator.analysis.tally import Tally, groups, tally
from evaluator.attempt import Attempt, Outcome, Reply
from evaluator.spec import TrialOptions
from evaluator.store.codec import decode, encode
from evaluator.store.database import Database
from evaluator.store.records import NotFoundError, Run
from evaluator.verdict import Verdict

Key = tuple[str, int]
"""A trial's exercise and sample."""

WholeTrial = tuple[TrialRecord, list[Attempt]]

Progress = tuple[TrialRecord, Attempt | None]
"""A trial as it now stands, and the attempt to store with it, if any."""

Planned = Mapping[TrialRecord, Sequence[str]]
"""A trial that has not begun -> the exercises, all in its language, that each have one like it."""

_ONE = "run = ? AND exercise = ? AND sample = ?"
_BATCH = 200


@dataclass(frozen=True)
class TrialFilter:
    outcome: Outcome | None = None
    language: str | None = None
    exercise: str | None = None
    unfinished: bool = False
    with_set_aside: bool = False


@dataclass(frozen=True)
class SetAside:
    """An attempt from before the run's grader changed. Its reply waits to be graded again."""

    serial: int
    attempt: Attempt
    follows: Attempt | None
    """The attempt whose feedback it answered."""


class TrialTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def page(
        self, run_id: str, wanted: TrialFilter, after: Key | None, size: int
    ) -> list[TrialRecord]:
        return await self._database.read(lambda db: _page(db, run_id, wanted, after, size))

    async def batches(self, run_id: str) -> AsyncIterator[list[WholeTrial]]:
        """All of a run's trials in order. Other readers get their turn between two batches."""
        after: Key | None = None

        def work(db: sqlite3.Connection) -> list[WholeTrial]:
            records = _page(db, run_id, TrialFilter(), after, _BATCH)
            return [(each, _attempts(db, run_id, key_of(each))) for each in records]

        while batch := await self._database.read(work):
            yield batch
            after = key_of(batch[-1][0])

    async def get(self, run_id: str, key: Key) -> WholeTrial:
        def work(db: sqlite3.Connection) -> WholeTrial:
            return _record(db, run_id, key), _attempts(db, run_id, key)

        return await self._database.read(work)

    async def any_reply(self, run_id: str) -> bool:
        query = (
            "SELECT 1 FROM attempts WHERE run = ?1"
            " UNION ALL SELECT 1 FROM set_aside WHERE run = ?1 LIMIT 1"
        )
        return bool(await self._database.read(lambda db: db.execute(query, (run_id,)).fetchall()))

    async def so_far(self, run_id: str, key: Key) -> tuple[list[Attempt], list[SetAside]]:
        """What a trial goes on from."""
        return await self._database.read(
            lambda db: (_attempts(db, run_id, key), _set_aside(db, run_id, key))
        )

    async def record(
        self, run: Run, trial: TrialRecord, attempt: Attempt, taken: SetAside | None = None
    ) -> None:
        """Stores an attempt of a trial, and what `trial` says of its exercise.

        `taken` is where its reply came from, if it had been set aside.
        """

        def work(db: sqlite3.Connection) -> None:
            cost = None
            if taken:
                db.execute("DELETE FROM set_aside WHERE serial = ?", (taken.serial,))
                cost = _set_aside_cost(db, run.id, key_of(trial))
            _change(db, run, [(trial, attempt)], cost)

        # All but a new reply can be made again for nothing.
        paid = run.spec.asks_for_replies and attempt.verdict is None and not taken
        await self._database.write(work, durable=paid)

    async def end(self, run: Run, ended: Sequence[Progress]) -> None:
        """Stores trials' outcomes with the attempts that decided them, and tells the watchers."""

        def work(db: sqlite3.Connection) -> None:
            _change(db, run, ended)
            for trial, _ in ended:
                _announce(db, run.id, trial)

        await self._database.write(work, durable=False)


def key_of(trial: TrialRecord) -> Key:
    return trial.exercise, trial.sample


def insert_planned(db: sqlite3.Connection, run: Run, planned: Planned) -> None:
    """A run may have a great many, so SQLite makes them, of only the fields that they set."""
    query = (
        "INSERT INTO trials SELECT ?1, value, ?2, NULL, json_set(?3, '$.exercise', value),"
        " sort_key(value) FROM json_each(?4)"
    )
    blank = vars(TrialRecord(""))
    for like, exercises in planned.items():
        fields = {name: value for name, value in vars(like).items() if value != blank[name]}
        db.execute(query, (run.id, like.sample, encode(fields), encode(exercises)))
    _retally(db, run.id, run.spec.trial, ((like, len(ids)) for like, ids in planned.items()))


def without_transcripts(trial: TrialRecord) -> WholeTrial:
    """A trial that ended elsewhere, with an empty transcript for each attempt."""

    def empty(attempt: AttemptRecord) -> Attempt:
        verdict = Verdict(attempt.verdict) if attempt.verdict else None
        reply = Reply("", usage=attempt.usage)
        return Attempt(attempt.number, attempt.turn, (), reply, verdict=verdict)

    return trial, list(map(empty, trial.attempts))


def insert_whole(db: sqlite3.Connection, run: Run, trials: Iterable[WholeTrial]) -> None:
    """Trials from elsewhere, with their attempts and events. One is held at a time."""

    def inserted(trial: TrialRecord, attempts: Sequence[Attempt]) -> TrialRecord:
        query = "INSERT INTO trials VALUES (?1, ?2, ?3, ?4, ?5, sort_key(?2))"
        db.execute(query, (run.id, *key_of(trial), trial.outcome, encode(trial)))
        if trial.outcome:
            _announce(db, run.id, trial)
        for attempt in attempts:
            _put(db, run.id, trial, attempt)
        return trial

    _retally(db, run.id, run.spec.trial, ((inserted(*each), 1) for each in trials))


def reopen_errors(db: sqlite3.Connection, run: Run) -> None:
    query = "SELECT record FROM trials WHERE run = ? AND outcome = 'error'"
    for (text,) in db.execute(query, (run.id,)).fetchall():
        old = decode(TrialRecord, text)
        _change(db, run, [(replace(old, outcome=None, error=None, error_is_permanent=False), None)])


def start_again(db: sqlite3.Connection, run: Run) -> None:
    """Takes back every verdict of the run, and sets its replies aside."""
    db.execute(
        "INSERT INTO set_aside (run, exercise, sample, attempt, follows)"
        " SELECT run, exercise, sample, attempt,"
        " lag(attempt) OVER (PARTITION BY exercise, sample ORDER BY number, turn)"
        " FROM attempts WHERE run = ?",
        (run.id,),
    )
    for table in ("attempts", "events"):
        db.execute(f"DELETE FROM {table} WHERE run = ?", (run.id,))

    def unbegun(old: TrialRecord) -> TrialRecord:
        cost = old.set_aside_cost + sum(each.usage.cost or 0 for each in old.attempts)
        fresh = TrialRecord(*key_of(old), tier=old.tier, tags=old.tags)
        return replace(fresh, tests_unseen=old.tests_unseen, set_aside_cost=cost)

    _rewrite(db, run.id, run.spec.trial, unbegun)


def rebuild(db: sqlite3.Connection, run_id: str, options: TrialOptions) -> None:
    """Counts the run's records and tallies anew from its stored attempts."""

    def rebuilt(old: TrialRecord) -> TrialRecord:
        attempts = _attempts(db, run_id, key_of(old))
        return replace(old, attempts=tuple(map(AttemptRecord.of, attempts)))

    _rewrite(db, run_id, options, rebuilt)


def tallies(db: sqlite3.Connection, run_id: str) -> dict[str, Tally]:
    rows = db.execute("SELECT name, counts FROM tallies WHERE run = ?", (run_id,))
    return {name: Tally(json.loads(counts)) for name, counts in rows}


def events(
    db: sqlite3.Connection, run_id: str, cursor: int, size: int
) -> list[tuple[int, TrialRecord]]:
    query = "SELECT cursor, record FROM events WHERE run = ? AND cursor > ? ORDER BY cursor LIMIT ?"
    return [(n, decode(TrialRecord, text)) for n, text in db.execute(query, (run_id, cursor, size))]


def _page(
    db: sqlite3.Connection, run_id: str, wanted: TrialFilter, after: Key | None, size: int
) -> list[TrialRecord]:
    query = (
        "SELECT record FROM trials WHERE run = :run"
        " AND (sort_key, exercise, sample) > (sort_key(:name), :name, :sample)"
        " AND (:outcome IS NULL OR outcome = :outcome)"
        " AND (:language IS NULL OR instr(exercise, :language || '/') = 1)"
        " AND (:exercise IS NULL OR exercise = :exercise)"
        " AND (NOT :unfinished OR outcome IS NULL)"
        " AND (NOT :with_set_aside OR EXISTS (SELECT 1 FROM set_aside AS s"
        "  WHERE (s.run, s.exercise, s.sample) = (:run, trials.exercise, trials.sample)))"
        " ORDER BY sort_key, exercise, sample LIMIT :size"
    )
    name, sample = after or ("", 0)
    values = {**vars(wanted), "run": run_id, "name": name, "sample": sample, "size": size}
    return [decode(TrialRecord, text) for (text,) in db.execute(query, values)]


def _announce(db: sqlite3.Connection, run_id: str, trial: TrialRecord) -> None:
    """Makes an event of the trial as it is stored."""
    query = f"INSERT INTO events (run, record) SELECT run, record FROM trials WHERE {_ONE}"
    db.execute(query, (run_id, *key_of(trial)))


def _put(db: sqlite3.Connection, run_id: str, trial: TrialRecord, attempt: Attempt) -> None:
    db.execute(
        "INSERT OR REPLACE INTO attempts VALUES (?, ?, ?, ?, ?, ?)",
        (run_id, *key_of(trial), attempt.number, attempt.turn, encode(attempt)),
    )


def _attempts(db: sqlite3.Connection, run_id: str, key: Key) -> list[Attempt]:
    query = f"SELECT attempt FROM attempts WHERE {_ONE} ORDER BY number, turn"
    return [decode(Attempt, text) for (text,) in db.execute(query, (run_id, *key))]


def _set_aside(db: sqlite3.Connection, run_id: str, key: Key) -> list[SetAside]:
    query = f"SELECT serial, attempt, follows FROM set_aside WHERE {_ONE} ORDER BY serial DESC"
    return [
        SetAside(serial, decode(Attempt, text), decode(Attempt, follows) if follows else None)
        for serial, text, follows in db.execute(query, (run_id, *key))
    ]


def _set_aside_cost(db: sqlite3.Connection, run_id: str, key: Key) -> float:
    return sum(each.attempt.reply.usage.cost or 0 for each in _set_aside(db, run_id, key))


def _record(db: sqlite3.Connection, run_id: str, key: Key) -> TrialRecord:
    if row := db.execute(f"SELECT record FROM trials WHERE {_ONE}", (run_id, *key)).fetchone():
        return decode(TrialRecord, row["record"])
    raise NotFoundError(
        f"The run {run_id} has no sample {key[1]} of {key[0]!r}. "
        f"`evaluator show {run_id}` lists its trials.",
        "exercise",
    )


def _change(
    db: sqlite3.Connection,
    run: Run,
    changes: Iterable[Progress],
    set_aside_cost: float | None = None,
) -> None:
    counted: list[tuple[TrialRecord, int]] = []
    for trial, attempt in changes:
        old = _record(db, run.id, key_of(trial))
        cost = old.set_aside_cost if set_aside_cost is None else set_aside_cost
        new = replace(trial, attempts=old.attempts, set_aside_cost=cost)
        if attempt:
            _put(db, run.id, trial, attempt)
            new = new.with_attempt(AttemptRecord.of(attempt))
        counted += [(_update(db, run.id, new), 1), (old, -1)]
    _retally(db, run.id, run.spec.trial, counted)
    db.execute("UPDATE runs SET touched = ? WHERE id = ?", (time.time(), run.id))


def _update(db: sqlite3.Connection, run_id: str, trial: TrialRecord) -> TrialRecord:
    query = f"UPDATE trials SET outcome = ?, record = ? WHERE {_ONE}"
    db.execute(query, (trial.outcome, encode(trial), run_id, *key_of(trial)))
    return trial


def _rewrite(
    db: sqlite3.Connection,
    run_id: str,
    options: TrialOptions,
    change: Callable[[TrialRecord], TrialRecord],
) -> None:
    """Changes each of a run's records, and counts its tallies anew."""
    keys = db.execute("SELECT exercise, sample FROM trials WHERE run = ?", (run_id,)).fetchall()
    db.execute("DELETE FROM tallies WHERE run = ?", (run_id,))
    changed = (_update(db, run_id, change(_record(db, run_id, tuple(key)))) for key in keys)
    _retally(db, run_id, options, ((trial, 1) for trial in changed))


def _retally(
    db: sqlite3.Connection,
    run_id: str,
    options: TrialOptions,
    counted: Iterable[tuple[TrialRecord, int]],
) -> None:
    """Adds each trial so many times. -1 takes it out."""
    changes: dict[str, Tally] = defaultdict(Tally)
    unbegun = +tally(TrialRecord(""), options)
    for trial, times in counted:
        once = tally(trial, options) if trial.begun else unbegun
        change = {name: count * times for name, count in once.items() if count}
        for group in groups(trial):
            changes[group].update(change)
    for group, counts in changes.items():
        query = "SELECT counts FROM tallies WHERE run = ? AND name = ?"
        if row := db.execute(query, (run_id, group)).fetchone():
            counts.update(json.loads(row["counts"]))
        db.execute(
            "INSERT OR REPLACE INTO tallies VALUES (?, ?, ?)", (run_id, group, encode(+counts))
        )
