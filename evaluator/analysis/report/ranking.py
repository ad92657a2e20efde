"""The leaderboard of each scope: all exercises, or those of one language, tier or tag."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evaluator.analysis.comparison import compare_runs, with_significance
from evaluator.analysis.documents import Document

_ALL = "all"
_WITHOUT_PASSING_STUBS = "without_passing_stubs"
_KINDS = {"language": "languages", "tier": "tiers", "tag": "tags"}
_FIGURES = ("pairs", "difference", "p_value", "adjusted_p_value", "significant")


@dataclass(frozen=True)
class _Entry:
    index: int
    run: Document
    """With only the scope's trials, and the scope's summary."""
    exercises: frozenset[str]

    @property
    def suite(self) -> str:
        return str(self.run["conditions"]["suite"])

    @property
    def graded(self) -> bool:
        return self.run["summary"]["solve_rate"] is not None

    @property
    def assured_rate(self) -> float:
        """What runs are ranked by: a partial run cannot lead by luck."""
        return float(self.run["summary"]["solved"] / self.run["summary"]["trials"])


def scopes(runs: Sequence[Document], rows: dict[tuple[str, str], int]) -> list[Document]:
    """`rows` gives the index by which the page knows each exercise of each suite."""
    entries = defaultdict(list)
    for index, run in enumerate(runs):
        for key, part in _parts(run):
            exercises = frozenset(trial["exercise"] for trial in part["trials"])
            entries[key].append(_Entry(index, part, exercises))
    if not any(run["breakdown"][_WITHOUT_PASSING_STUBS] for run in runs):
        entries.pop(_WITHOUT_PASSING_STUBS, None)
    kinds = (_ALL, *_KINDS, _WITHOUT_PASSING_STUBS)
    return [
        {
            "key": key,
            "rows": sorted({rows[name, e.suite] for e in entries[key] for name in e.exercises}),
            "entries": _leaderboard(entries[key]),
        }
        for key in sorted(entries, key=lambda key: (kinds.index(key.partition(":")[0]), key))
    ]


def _parts(run: Document) -> Iterator[tuple[str, Document]]:
    """The run as it is in each scope."""
    trials = defaultdict(list)
    for trial in run["trials"]:
        named = (f"language:{trial['language']}", f"tier:{trial['tier'] or ''}")
        for key in {_ALL, *named, *(f"tag:{tag}" for tag in trial["tags"])}:
            trials[key].append(trial)
        if not trial["stub_passes"]:
            trials[_WITHOUT_PASSING_STUBS].append(trial)
    breakdown, summaries = run["breakdown"], {_ALL: run["summary"]}
    for kind, field in _KINDS.items():
        summaries |= {f"{kind}:{name}": each for name, each in breakdown[field].items()}
    # An imported run doesn't know which stubs pass.
    if run["source"] != "imported":
        summaries[_WITHOUT_PASSING_STUBS] = breakdown[_WITHOUT_PASSING_STUBS] or run["summary"]
    for key, summary in summaries.items():
        if trials[key]:
            yield key, run | {"summary": summary, "trials": trials[key]}


def _leaderboard(entries: Sequence[_Entry]) -> list[Document]:
    """Only runs of the same exercises are ranked together. A suite's largest group comes first."""
    suites: dict[str, dict[frozenset[str], list[_Entry]]] = {each.suite: {} for each in entries}
    for entry in sorted(entries, key=lambda e: (-len(e.exercises), -e.assured_rate, not e.graded)):
        suites[entry.suite].setdefault(entry.exercises, []).append(entry)
    groups = [group for suite in suites.values() for group in suite.values()]
    standings = {
        run_id: standing
        for suite in suites.values()
        for run_id, standing in _standings(list(suite.values()))
    }
    return [
        {
            "run": entry.index,
            "summary": entry.run["summary"],
            "group": number,
            "exercises": len(entry.exercises),
            "rank": _rank(entry, group),
            "standing": standings.get(entry.run["id"]),
            "lead": _lead(entry, group, standings),
        }
        for number, group in enumerate(groups)
        for entry in group
    ]


def _rank(entry: _Entry, group: Sequence[_Entry]) -> int | None:
    if not entry.graded or sum(each.graded for each in group) < 2:
        return None
    return 1 + sum(each.assured_rate > entry.assured_rate for each in group)


def _lead(entry: _Entry, group: Sequence[_Entry], standings: Document) -> Document | None:
    """Of a group's best run over the next, baselines aside. None in a tie."""
    ranked = [each for each in group if each.graded and each.run["source"] != "baseline"]
    if len(ranked) < 2 or entry is not ranked[0] or ranked[1].assured_rate == entry.assured_rate:
        return None
    [found] = with_significance([compare_runs(entry.run, ranked[1].run)])
    if not found.pairs:
        return None
    lead = {"against": found.b, "needed": found.exercises_needed} | {
        name: getattr(found, name) for name in _FIGURES
    }
    # The leaderboard's judgement allows for its other comparisons, and the two must agree.
    if (standing := standings.get(found.b)) and standing["against"] == found.a:
        lead["significant"] = standing["significant"]
    return lead


def _standings(groups: Sequence[Sequence[_Entry]]) -> Iterator[tuple[str, Document]]:
    """Each run against the best of its group, and that one against the best of a larger group."""
    pairs = []
    for number, (best, *others) in enumerate(groups):
        pairs += [(each, best) for each in others]
        leaders = (group[0] for group in groups[:number] if group[0].graded)
        if rival := next((each for each in leaders if each.exercises & best.exercises), None):
            pairs.append((best, rival))
    found = with_significance([compare_runs(a.run, b.run, with_interval=False) for a, b in pairs])
    tested = [each for each in found if each.pairs]
    for each in tested:
        standing = {name: getattr(each, name) for name in _FIGURES}
        yield each.a, {"against": each.b, "comparisons": len(tested), **standing}
