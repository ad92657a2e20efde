"""Loads, checks and renders prompt templates.

A template may come from a remote caller. Jinja's sandbox keeps it from our objects, but not from
computing for ever, so only the syntax that cannot do that is allowed.
"""

from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from evaluator import entry_points
from evaluator.edits.formats import PLUGINS
from evaluator.errors import InputError
from evaluator.text import decode_prose, without_bom

_FOLDER = Path(__file__).with_name("templates")
_MAX_TEMPLATE = 64_000
_MAX_PROMPT = 32_000_000
_MAX_TAGS = 500
_FILTERS = ("capitalize", "length", "lower", "title", "trim", "upper")
_SYNTAX = (
    nodes.Output,
    nodes.TemplateData,
    nodes.Const,
    nodes.Name,
    nodes.If,
    nodes.CondExpr,
    nodes.Compare,
    nodes.Operand,
    nodes.And,
    nodes.Or,
    nodes.Not,
)
_JINJA = ImmutableSandboxedEnvironment(
    undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_JINJA.globals.clear()


@cache
def bundled() -> Mapping[str, str]:
    return {path.name: path.read_text("utf-8") for path in sorted(_FOLDER.glob("*.j2"))}


@cache
def defaults() -> Mapping[str, str]:
    """The bundled templates, and the prompts of the edit formats that other packages add."""
    added = {f"{name}.j2": each.prompt for name, each in PLUGINS.items()}
    for entry in entry_points.declared(entry_points.EDIT_FORMATS):
        if f"{entry.name}.j2" in bundled():
            raise entry_points.unusable(entry, "takes the name of a bundled prompt template")
    return {**bundled(), **added}


def read_templates(folder: Path) -> dict[str, str]:
    """A user's own, by file name."""
    try:
        paths = sorted(p for p in folder.iterdir() if p.suffix == ".j2" and p.name[0] != ".")
        found = {
            path.name: decode_prose(path.read_bytes(), str(path), "templates") for path in paths
        }
    except OSError as error:
        raise InputError(f"Cannot read the prompts {error.filename}: {error.strerror}.") from None
    if not found:
        raise InputError(
            f"The prompts folder {folder} holds no template. Add one such as system.j2."
        )
    return found


def source_of(name: str, replacements: Mapping[str, str]) -> str:
    return replacements[name] if name in replacements else defaults()[name]


def variables_of(name: str, replacements: Mapping[str, str]) -> set[str]:
    """Of a template that has been checked."""
    return meta.find_undeclared_variables(_JINJA.parse(source_of(name, replacements)))


def render(name: str, replacements: Mapping[str, str], values: Mapping[str, object]) -> str:
    template = _compile(name, source_of(name, replacements), frozenset(values))
    parts, size = [], 0
    try:
        for part in template.generate(values):
            parts.append(part)
            size += len(part)
            if size > _MAX_PROMPT and name in replacements:
                raise ValueError(f"it gives more than {_MAX_PROMPT:,} characters")
    except Exception as error:
        raise _bad(name, f"{error}; correct it") from None
    return "".join(parts).strip("\n")


@lru_cache(maxsize=128)
def _compile(name: str, source: str, variables: frozenset[str]) -> Template:
    if len(source) > _MAX_TEMPLATE:
        raise _bad(name, f"it is too long; keep it under {_MAX_TEMPLATE:,} characters")
    try:
        tree = _JINJA.parse(without_bom(source))
        used = list(tree.find_all(nodes.Node))
        if len(used) > _MAX_TAGS:
            raise _bad(name, "it has too many tags; simplify it")
        if refused := next((node for node in used if not _is_allowed(node)), None):
            raise _bad(
                f"{name}, line {refused.lineno}",
                "use only variables, `if`, `for path, text in files` (not nested) "
                f"and the filters {', '.join(_FILTERS)}",
            )
        if unknown := meta.find_undeclared_variables(tree) - variables:
            raise _bad(
                name, f"there is no variable {min(unknown)!r}; use {', '.join(sorted(variables))}"
            )
        return _JINJA.from_string(tree)
    except TemplateSyntaxError as error:
        raise _bad(f"{name}, line {error.lineno}", f"{error.message}") from None
    except (RecursionError, SyntaxError):
        raise _bad(name, "it is nested too deeply; simplify it") from None


def _is_allowed(node: nodes.Node) -> bool:
    match node:
        case nodes.For(iter=nodes.Name(name="files"), recursive=False):
            return node.find(nodes.For) is None
        case nodes.Tuple(ctx="store"):
            return True
        case nodes.Filter(args=[], kwargs=[], dyn_args=None, dyn_kwargs=None):
            return node.name in _FILTERS
    return isinstance(node, _SYNTAX)


def _bad(where: str, problem: str) -> InputError:
    return InputError(f"prompt template {where}: {problem}", "templates")
