"""From a config file and the flags to the runs of a tournament."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evaluator_client import v1

from evaluator.cli.requests import explicit_fields, in_each_format
from evaluator.cli.tournament.model_server import Launch
from evaluator.cli.tournament.weights import served_weights, started_files
from evaluator.config import Config, ModelEntry, load_config
from evaluator.digest import digest
from evaluator.errors import InputError
from evaluator.solvers import is_baseline
from evaluator.solvers.locality import is_local
from evaluator.spec.options import Choices, merge
from evaluator.suggest import did_you_mean

_NO_OVERRIDES = (
    "api_base",
    "api_key_env",
    "editor_api_base",
    "editor_api_key_env",
    "request_timeout",
    "max_cost",
)
"""They say how a model is reached, not what it is asked."""


@dataclass(frozen=True)
class Entrant:
    name: str
    specs: Sequence[v1.RunSpec]
    """One for each edit format."""
    explicit_fields: Sequence[str]
    launch: Launch | None
    overrides: Sequence[str]
    """Where it departs from the shared conditions, as `key=value`."""
    folder: Path
    """What its paths are relative to."""

    @property
    def is_always_up(self) -> bool:
        return not (self.launch and self.launch.entry.start)

    def served_weights(self) -> dict[str, str]:
        return served_weights(self.specs[0].model, self.folder)


def read_entrants(
    path: Path, flags: Choices, picked: Sequence[str], formats: Sequence[str]
) -> list[Entrant]:
    """A flag wins over an entry, and an entry over the top of the file."""
    config = load_config(path)
    entries = [_entry(config, name, path) for name in dict.fromkeys(picked)] or config.models
    if not entries:
        raise InputError(f"{path} lists no model. Add a [[models]] entry with a name and a model.")
    return [_entrant(config, entry, flags, formats, path) for entry in entries]


def _entry(config: Config, name: str, path: Path) -> ModelEntry:
    if entry := config.entry(name):
        return entry
    if is_baseline(name) or "/" in name:
        return ModelEntry(name=name, model=name)
    names = {entry.name: entry.name for entry in config.models}
    hint = did_you_mean(name, names) or f"Give PROVIDER/MODEL or one of: {', '.join(names)}."
    raise InputError(f"{path} has no model named {name!r}. {hint}")


def _entrant(
    config: Config,
    entry: ModelEntry,
    flags: Choices,
    formats: Sequence[str],
    path: Path,
) -> Entrant:
    choices = merge(config.choices(entry), flags)
    api_base = choices.get("api_base")
    if entry.start or is_local(entry.model.partition("/")[0], api_base):
        choices.setdefault("concurrency", 1)
    specs, folder = in_each_format(choices, formats), path.absolute().parent
    if entry.start:
        for spec in specs:
            # Another command may load another model. A digest, since a command may hold a key.
            spec.stated["start"] = digest(entry.start.split())[:12]
            spec.stated["start_files"] = started_files(entry.start, entry.model, folder)
    flagged = _flat(flags).keys() | ({"edit_format"} if formats else set())
    common = _flat(config.given)
    overrides = [
        f"{key}={json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in _flat(entry.given).items()
        if key not in ("name", "model", *_NO_OVERRIDES, *flagged) and common.get(key) != value
    ]
    launch = _launch(entry, api_base, path)
    return Entrant(entry.name, specs, explicit_fields(choices), launch, overrides, folder)


def _launch(entry: ModelEntry, api_base: str | None, path: Path) -> Launch | None:
    if not (entry.start or entry.stop or entry.health_url):
        return None
    if entry.start and not (entry.health_url or api_base):
        raise InputError(
            f"{path}: nothing tells when {entry.name} is ready. Give it api_base or health_url."
        )
    return Launch(entry, api_base, path.absolute().parent)


def _flat(choices: Choices) -> Mapping[str, object]:
    plain = {key: value for key, value in choices.items() if key != "params"}
    return plain | {f"params.{key}": value for key, value in choices.get("params", {}).items()}
