"""What goes into and comes out of applying a reply."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum


class EditStatus(StrEnum):
    APPLIED = "applied"
    MALFORMED = "malformed"
    NO_EDIT = "no_edit"


class EditFault(StrEnum):
    """Why a reply is malformed."""

    NO_MATCH = "no_match"
    SEVERAL_MATCHES = "several_matches"
    CUT_OFF = "cut_off"
    BAD_PATH = "bad_path"
    NOT_EDITABLE = "not_editable"
    NO_FILE_NAME = "no_file_name"
    NO_SUCH_FILE = "no_such_file"
    BAD_SYNTAX = "bad_syntax"
    NEEDS_REPAIR = "needs_repair"
    TOO_COMPLEX = "too_complex"
    BAD_JSON = "bad_json"
    UNKNOWN_TOOL = "unknown_tool"
    BAD_ARGUMENTS = "bad_arguments"
    WRONG_VERSION = "wrong_version"


class Repair(StrEnum):
    """A slip that was forgiven."""

    CRLF = "crlf"
    MARKER_LENGTH = "marker_length"
    MARKER_SPACES = "marker_spaces"
    DECORATED_NAME = "decorated_name"
    BASENAME = "basename"
    PATH_PREFIX = "path_prefix"
    MISSING_NAME = "missing_name"
    OTHER_NAME = "other_name"
    NO_FENCE = "no_fence"
    ODD_FENCE = "odd_fence"
    UNCLOSED_FENCE = "unclosed_fence"
    HUNK_COUNTS = "hunk_counts"
    BLANK_LINE = "blank_line"
    TRAILING_WHITESPACE = "trailing_whitespace"
    INDENT_SHIFT = "indent_shift"
    LOOSE_MATCH = "loose_match"
    LOOSE_ANCHOR = "loose_anchor"
    ARGUMENT_NAME = "argument_name"
    OVERWRITE = "overwrite"
    IMPLICIT_CREATE = "implicit_create"
    EXTRA_FILE = "extra_file"
    CUT_AFTER_EDIT = "cut_after_edit"
    CUT_IN_FILE = "cut_in_file"
    CONTROL_TOKEN = "control_token"
    REPEATED_EDIT = "repeated_edit"


class Refusal(Exception):
    """An edit can't be applied. It never leaves the package: it becomes a malformed result."""

    def __init__(self, fault: EditFault, why: str, detail: Callable[[], str] = str) -> None:
        super().__init__(why)
        self.fault = fault
        # Lazy, because it reads the whole file and only the first few refusals are shown.
        self.detail = detail


@dataclass(frozen=True)
class EditRules:
    may_write: Callable[[str], bool] | None = None
    """Whether a path may be changed, created, deleted or moved. None allows any safe path."""
    truncated: bool = False
    """The provider says that the reply was cut off."""
    strict: bool = False
    """A reply that needs any repair is malformed."""
    lenient: bool = False
    """The first of several matches wins, and good blocks stay when another fails."""
    name_untold: bool = False
    """The prompt never named the only file, so leaving its name out is not a slip."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """As the model wrote them: JSON, or the text for a free-form tool."""
    result: str | None = None
    """What the model was told. None if the call got no answer."""
    fault: str | None = None
    """The kind of a malformed call."""


@dataclass(frozen=True)
class EditResult:
    status: EditStatus
    files: dict[str, str]
    """The complete set of files afterwards."""
    repairs: tuple[str, ...] = ()
    error: str | None = None
    """What to tell the model, unless the reply was applied."""
    fault: str | None = None
    """An `EditFault`, if the reply is malformed."""
    placeholder: bool = False
    """A comment stands for code that was dropped."""
    tool_calls: tuple[ToolCall, ...] = ()
    """In a tool-call format: each call, with its result."""
