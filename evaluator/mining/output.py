"""The suite being written, with its record of every candidate that has been settled."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from evaluator import folders
from evaluator.digest import digest
from evaluator.errors import InputError
from evaluator.grading.feedback import truncate_middle
from evaluator.mining.candidates import Candidate, Draft, Omission
from evaluator.mining.scrubbing import without_secrets
from evaluator.suites import snapshots
from evaluator.suites.audits import store_audit
from evaluator.suites.folder import SuiteFolder
from evaluator.suites.mined import LOG, TASKS, Task, read_tasks
from evaluator.suites.settings import FILE as SETTINGS
from evaluator.suites.settings import read_settings
from evaluator.toml_file import read_toml

_REASON_CHARACTERS = 3000
_RULES = 2
"""Raised by a release that can make tasks of what an earlier one rejected."""


@dataclass(frozen=True)
class Finding:
    """What became of a candidate."""

    name: str
    commit: str
    exercise: str = ""
    """The task's id, if it was kept."""
    tests: int = 0
    """How many count, and how many of those the untouched project fails."""
    to_fix: int = 0
    omissions: tuple[Omission, ...] = ()
    gaps: Sequence[str] = ()
    """What its audit found. If it was not kept, others were preferred."""
    reason: str = ""
    """Why it was not kept."""
    rules: str = ""
    """A digest of the settings under which that reason holds. Without one, it may not last."""
    fault: bool = False
    """The reason is a fault of set-up, and not the candidate's."""
    new: bool = True
    """Settled by this run, and not by an earlier one."""

    @classmethod
    def rejection(cls, candidate: Candidate, reason: object, fault: bool = False) -> "Finding":
        text = truncate_middle(without_secrets(str(reason)).strip(), _REASON_CHARACTERS)
        return cls(candidate.name, candidate.commit, reason=text, fault=fault)


class Output:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.settings, self.settings_path = read_settings(SuiteFolder(folder)), folder / SETTINGS
        tested_with = self.settings.model_dump(include={"project", "test", "limits"})
        self._rules = digest(_RULES, tested_with)[:12]
        self._snapshots = snapshots.Snapshots(folder / snapshots.FILE)
        # A task that no longer loads must not count as kept.
        read_tasks(SuiteFolder(folder), self._snapshots.named)
        self._settled: dict[str, Finding] = {}
        log = folder / LOG
        for line in log.read_bytes().splitlines() if log.exists() else ():
            # A line that a kill cut short costs only its candidate's second try.
            with suppress(ValueError, TypeError):
                finding = Finding(**json.loads(line), new=False)
                omissions = tuple(Omission(*each) for each in finding.omissions)
                self._settled[finding.name] = replace(
                    finding, omissions=omissions, gaps=tuple(finding.gaps)
                )

    def has_task(self, name: str) -> bool:
        """Or had: one that was removed stays out."""
        return name in self._settled and bool(self._settled[name].exercise)

    def earlier(self, candidate: Candidate) -> Finding | None:
        finding = self._settled.get(candidate.name)
        if (path := self._file(candidate)).exists():
            task = read_toml(path, Task, "suite")
            finding = finding or Finding(candidate.name, task.commit, new=False)
            return replace(finding, commit=task.commit, exercise=f"{task.language}/{path.stem}")
        if finding and finding.exercise:
            return replace(
                finding, exercise="", gaps=(), reason="Its task was removed from the suite."
            )
        return finding if finding and finding.rules == self._rules else None

    def keep(self, candidate: Candidate, draft: Draft) -> Finding:
        self._start()
        task = draft.task.model_copy(update={"snapshot": self._snapshots.add(draft.snapshot)})
        path = self._file(candidate)
        path.parent.mkdir(exist_ok=True)
        if draft.audit:
            store_audit(self._folder, f"{task.language}/{path.stem}", draft.audit, {})
        unfinished = path.with_name(".task.tmp")
        unfinished.write_bytes(task.toml().encode(errors="replace"))
        unfinished.replace(path)
        exercise, omissions = f"{task.language}/{path.stem}", tuple(sorted(set(draft.omissions)))
        counts = len(draft.expected.names), len(draft.expected.to_fix)
        finding = Finding(
            candidate.name, candidate.commit, exercise, *counts, omissions, draft.gaps
        )
        return self.record(finding, lasting=False)

    def pass_over(self, candidate: Candidate, draft: Draft) -> Finding:
        reason = f"Tasks without findings were preferred. Its audit found {', '.join(draft.gaps)}."
        finding = replace(Finding.rejection(candidate, reason), gaps=draft.gaps)
        return self.record(finding, lasting=True)

    def record(self, finding: Finding, lasting: bool) -> Finding:
        finding = replace(finding, rules=self._rules if lasting else "")
        if self._settled.get(finding.name) == (again := replace(finding, new=False)):
            return again
        self._start()
        fields = {key: value for key, value in asdict(finding).items() if value and key != "new"}
        with (self._folder / LOG).open("a", encoding="utf-8") as log:
            log.write(json.dumps(fields) + "\n")
        return finding

    def _start(self) -> None:
        """The log comes first: it marks the folder as ours."""
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / LOG).touch()

    def _file(self, candidate: Candidate) -> Path:
        return self._folder / TASKS / f"{candidate.name}.toml"


@contextmanager
def open_output(folder: Path) -> Iterator[Output]:
    """Nothing is written before there is a finding."""
    try:
        ours = any((folder / name).exists() for name in (LOG, snapshots.FILE))
        names = {path.name for path in folder.glob("[!.]*")} - {SETTINGS}
        if not ours and folder.exists() and (names or not folder.is_dir()):
            raise InputError(
                f"{folder} exists, and is no mined suite. Write to a new or an empty folder."
            )
        locks = folders.cache() / "repositories"
        locks.mkdir(parents=True, exist_ok=True)
        with FileLock(locks / f"{digest(str(folder.resolve()))[:16]}.lock", blocking=False):
            yield Output(folder)
    except Timeout:
        raise InputError(f"Another process is mining into {folder}. Wait for it to end.") from None
    except OSError as error:
        raise InputError(
            f"Cannot write {error.filename or folder}: {error.strerror}. What was mined is kept."
        ) from None
