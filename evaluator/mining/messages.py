"""What a change's commits say of it. Pure."""

import re
from collections.abc import Sequence

_TRAILER = re.compile(
    r"^([\w-]+-by|Change-Id|git-svn-id|Cc):.*\n?|^\(cherry picked from .*\n?",
    re.MULTILINE | re.IGNORECASE,
)
_OF_A_MERGE = re.compile(
    r"\AMerged? (pull request|(remote-tracking )?branch|tag|commit|in|[0-9a-f]{7,}) .*\n?"
    r"|^(# )?Conflicts:\n(#?\t.*\n?)*|^See merge request .*\n?",
    re.MULTILINE,
)
_REFERENCE = re.compile(
    r"\w+://\S+|\b(?:[A-Za-z]+-\d+|[0-9a-f]{7,40})\b"
    r"|[\w/-]+\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|[ch]p*|md|rst|txt|json|toml|ya?ml)\b"
)
_EMPTY_WORD = re.compile(
    r"(fix|bugfix|hotfix|bug|test|updat|chang|tweak|clean|refactor|improv|address|review|comment"
    r"|clos|resolv|issu|typo|lint|format|add|commit|patch|work|edit|merg|fail|pass|try|appl"
    r"|suggestion|case|thing|error|problem)(e|s|es|ed|ing|up|ment|ments|ement|ements|y)?"
    r"|wip|feat|chore|misc|minor|small|quick|some|more|stuff|code|ci|pr|oops|again|feedback|final"
    r"|initial|temp|tmp|broken|unit|progress|done|a|an|the|and|or|to|in|of|for|from|it|this|up"
    r"|make|another|\w",
    re.IGNORECASE,
)


def story(messages: Sequence[str]) -> str:
    """A merge's own message comes first, unless it only repeats the subject of one that follows."""
    cleaned = (_TRAILER.sub("", each.replace("\r\n", "\n")) for each in messages)
    texts = dict.fromkeys(_OF_A_MERGE.sub("", each).strip() for each in cleaned)
    subjects = {text.partition("\n")[0] for text in texts if "\n" in text}
    return "\n\n".join(text for text in texts if text and text not in subjects)


def says_nothing(message: str) -> bool:
    """Such as "fix test", or a number in a tracker that no solver can open."""
    return all(map(_EMPTY_WORD.fullmatch, re.findall(r"[^\W\d]+", _REFERENCE.sub("", message))))
