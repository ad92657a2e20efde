"""What a caller may name. Every request that names a suite, file or command passes through here."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from evaluator import uploads
from evaluator.config import Config, ServerConfig
from evaluator.errors import InputError
from evaluator.prompts.conversations import check_templates
from evaluator.runs.errors import RefusedError
from evaluator.runs.regrading import regrade_spec
from evaluator.sandbox import SandboxChoice
from evaluator.service.errors import DeniedError
from evaluator.service.model_policy import apply_defaults, check_model, is_listed_agent
from evaluator.spec import (
    AgentOptions,
    Direct,
    GradeOptions,
    Imported,
    ModelOptions,
    Regrade,
    Replies,
    RunSpec,
)
from evaluator.spec.codec import build_spec
from evaluator.spec.options import OPTIONS, Choices, check
from evaluator.store import Run
from evaluator.suites import SourceKind, bundled_suites, load_suite, source_kind, suite_names
from evaluator.suites.clone import Remote


def permissive(commands: bool = True, landlock_uploads: bool = True) -> Config:
    """For a caller who is also the service's user."""
    switches = {name: True for name in ServerConfig.model_fields if name.startswith("allow_")}
    switches |= {"allow_commands": commands, "allow_landlock_uploads": landlock_uploads}
    return Config(server=ServerConfig.model_validate(switches))


class AccessPolicy:
    def __init__(self, config: Config, sandbox: SandboxChoice) -> None:
        self.config = config
        self._rules = config.server
        self._confined = sandbox is not SandboxChoice.NONE
        self._too_weak = (
            sandbox is SandboxChoice.LANDLOCK and not self._rules.allow_landlock_uploads
        )
        self._listed = _listed_suites(config)

    @property
    def suites(self) -> Mapping[str, str]:
        """Name -> source, of all that the server has by name."""
        return {name: name for name in bundled_suites()} | self._listed

    def check_config(self) -> None:
        """Blocks. A slip in the config should stop the server, not its first caller."""
        for source in self._listed.values():
            if source_kind(source) is SourceKind.FOLDER:
                load_suite(source)
        for entry in self.config.models:
            if templates := self.config.choices(entry).get("prompts"):
                check_templates(templates)

    def suite(self, asked: str) -> str:
        """The source to load. A refusal is the same whether or not the path exists."""
        source = self._listed.get(asked, asked)
        self._check_suite(source)
        return source

    def grading(self, source: str, options: GradeOptions) -> GradeOptions:
        """The rules for running the tests of a suite that the caller may name."""
        if not uploads.is_upload(source):
            return options
        self.require_sandbox()
        return replace(options, fetch=options.fetch and self._rules.allow_fetch)

    def new_run(self, asked: Choices, source_run: Run | None) -> RunSpec:
        """The spec to run. `source_run` is the run to regrade."""
        for key in sorted(asked.keys() & {"system_prefix", "prompts"}):
            self.check_own_code(OPTIONS[key].name)
        if "suite" in asked:
            asked = {**asked, "suite": self.suite(asked["suite"])}
        if source_run:
            self.check_reading(source_run.spec)
            self.check_running(source_run.spec)
            self.check_own_code("regrade")
            spec = regrade_spec(source_run, asked)
        else:
            spec = build_spec(apply_defaults(self.config, asked))
        self._check_file(spec)
        self._check_solver(spec)
        return replace(spec, grading=self.grading(spec.selection.suite, spec.grading))

    def model(self, asked: Choices) -> ModelOptions:
        """A model to call outside any run."""
        model = build_spec(apply_defaults(self.config, asked)).model
        check(model)
        check_model(self.config, model, called=True)
        return model

    def check_reading(self, spec: RunSpec) -> None:
        """A run's trials show its suite and files, and the run may be from a local command."""
        if not isinstance(spec.source, Imported):
            self._check_suite(spec.selection.suite, pinned=True)
        self._check_file(spec)

    def check_resuming(self, spec: RunSpec) -> None:
        """A caller may go on only with what they could have started."""
        self.check_reading(spec)
        self._check_solver(spec)
        if self.grading(spec.selection.suite, spec.grading) != spec.grading:
            raise DeniedError("resume an upload's run that may fetch packages", "allow_fetch")

    def check_running(self, spec: RunSpec) -> None:
        """Holds for a run that is taken over, too: an upload never runs outside the sandbox."""
        replies = [spec.source.path] if isinstance(spec.source, Replies) else []
        if any(map(uploads.is_upload, (spec.selection.suite, *replies))):
            self.require_sandbox()

    def check_file(self, source: str, field: str) -> None:
        self._check_path(source, field, self._about_uploads())

    def check_uploading(self) -> None:
        if not self._rules.allow_uploads:
            raise DeniedError("use uploads", "allow_uploads")
        self._check_strength()

    def check_own_code(self, field: str) -> None:
        """With no sandbox, a reply of the caller's, or a prompt that asks for one, is a command."""
        if not (self._confined or self._rules.allow_commands):
            raise DeniedError(f"give `{field}` while it has no sandbox", "allow_commands", field)

    def require_sandbox(self) -> None:
        if not self._confined:
            raise RefusedError(
                "Uploads run only in the sandbox. Start the service without --no-sandbox."
            )
        self._check_strength()

    def _check_strength(self) -> None:
        if self._too_weak:
            raise DeniedError("use uploads while its sandbox is Landlock", "allow_landlock_uploads")

    def _check_suite(self, source: str, pinned: bool = False) -> None:
        kind = source_kind(source)
        if kind is SourceKind.BUNDLED or source in self._listed.values():
            return
        instead = f"Its suites are: {', '.join(self.suites)}. {self._about_uploads()}"
        if kind is SourceKind.FOLDER:
            self._check_path(source, "suite", instead)
        elif not (pinned and _repository(source) in map(_repository, self._listed.values())):
            if not self._rules.allow_git:
                raise DeniedError("name a git repository", "allow_git", "suite", instead)
            if source.startswith("file://"):
                self._check_path(source, "suite", instead)

    def _check_file(self, spec: RunSpec) -> None:
        if isinstance(source := spec.source, Replies | Imported):
            field = "replies" if isinstance(source, Replies) else "imported"
            self.check_file(source.path, field)

    def _check_path(self, source: str, field: str, instead: str) -> None:
        if source.startswith(uploads.PREFIX):
            self.check_uploading()
        elif not self._rules.allow_paths:
            raise DeniedError("name a path on it", "allow_paths", field, instead)

    def _about_uploads(self) -> str:
        if not self._confined:
            return "It takes no uploads, since it has --no-sandbox."
        takes = self._rules.allow_uploads and not self._too_weak
        return "It takes uploads." if takes else "It takes no uploads."

    def _check_solver(self, spec: RunSpec) -> None:
        self.check_running(spec)
        source = spec.source
        if isinstance(source, AgentOptions) and not (
            self._rules.allow_commands or is_listed_agent(self.config, source.command)
        ):
            raise DeniedError("name an agent's command", "allow_commands", "agent")
        if not isinstance(source, Regrade):
            check_model(self.config, spec.model, called=isinstance(source, Direct | AgentOptions))
            if editor := spec.editor_model:
                check_model(self.config, editor, called=True)


def _listed_suites(config: Config) -> dict[str, str]:
    listed: dict[str, str] = {}
    for source in filter(None, (*config.server.suites, config.given.get("suite"))):
        kind = source_kind(source)
        name = Remote.parse(source).name if kind is SourceKind.GIT else Path(source).name
        taken = name != source and name in suite_names()
        if taken or listed.setdefault(name, source) != source:
            raise InputError(f"The config lists a second suite named {name}. Rename its folder.")
    return listed


def _repository(source: str) -> str:
    """A stored run names a commit, where the config may name a branch."""
    return Remote.parse(source).public_url if source_kind(source) is SourceKind.GIT else source
