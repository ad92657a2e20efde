"""Finds the passwords, tokens and private keys in a project's files.

detect-secrets knows the tokens of each service. Only its patterns are used, so nothing that is
found is ever tried against a service. A false alarm costs little, since masking can be undone.
"""

import re
import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count
from urllib.parse import unquote_to_bytes

from evaluator.digest import digest
from evaluator.masking import MASKED, REMOVED, Mask, Masks

_KEY_STORE = re.compile(r".*\.(p12|pfx|p8|pk8|jks|keystore|key|kdbx|keytab)", re.IGNORECASE)
_LOGIN_FILE = re.compile(
    r"(.*/)?(\.env(\.[\w.-]+)?(?<!example)(?<!sample)(?<!template)(?<!dist)|[\w.-]+\.env|\.envrc"
    r"|\.(npm|yarn|pypi)rc(\.yml)?|credentials(\.toml)?|secrets?\.(toml|ya?ml)|.*\.tfvars)"
)
_PASSWORD_FILE = re.compile(r"(.*/)?([._]netrc|\.pgpass|\.htpasswd)")
_OF_TESTS = re.compile(r"(?<![a-z])(test|spec)s?(?![a-z])")
_CODE = re.compile(r".*\.(py[ix]?|[cm]?[jt]sx?|go|rs|java|kts?|gradle|php|rb|cs|[ch](pp|c)?|vue)")

_NAMES = (b"pass", b"pwd", b"secret", b"token", b"key", b"auth")
_SECRET_NAME = re.compile(
    rb"(pass(word|wd|phrase)?|pwd|secret|token|(?<![a-z])(auth|pin|salt)"
    rb"|(api|access|account|auth|client|encryption|license|master|private|secret|signing)[_.-]?key"
    rb"(_base)?)\d?$",
    re.IGNORECASE,
)
# A pattern that starts with a literal is searched for many times faster than a choice of them.
_ASSIGNMENTS = [
    re.compile(
        name + rb"""\w{0,9}(?P<sign>["'\]]{0,2}(?:: ?&?str\w*)? {0,40}(?::=|=>|[:=>])[ \t]{0,40})"""
        rb"""(?:b?(?P<quote>["'`])(?P<quoted>[^\s"'`]{6,2000})(?P=quote)"""
        rb"""|(?P<bare>[^\s"'`<>;,(){}\[\]]{6,2000})(?=[ \t]*(?:[\r\n#;"']|</|\Z)))"""
    )
    for name in _NAMES
]
_SETTING = re.compile(
    rb"""^[ \t#]{0,40}(?:export )?(?P<name>[\w/@.:-]{1,200}?)[ \t]{0,40}(?:=|: )[ \t]{0,40}"""
    rb"""(?:(["'])(?P<quoted>[^\r\n]+?)\2|(?P<bare>[^\s"']\S*(?: [^\s#]\S*)*))""",
    re.MULTILINE,
)
_LISTED_PASSWORD = re.compile(rb"(?:password\s+|^[^\s#]*:)([^\s:]+)(?!\S)", re.MULTILINE)
_LOGIN = re.compile(rb"""://([\w.%+~-]{0,200})(?::([^\s/\\"'`<>{}\[\]|]{1,300}))?@(?=[\w\[])""")
_AUTHORIZATION = re.compile(rb"(?:Bearer|Basic) ([\w+/.=-]{16,2000})")
_KEY_START = re.compile(rb"PRIVATE KEY(?: BLOCK)?-|PuTTY-User-Key-File")
_KEY_END = re.compile(rb"-{4} ?END|Private-MAC")
_KEY_LINE = re.compile(rb"(?:\\[nr])?([A-Za-z0-9+/][\w+/-]{15,}=*)")
_MOST_KEY_BYTES = 20_000
_NEWER_TOKENS = r"\b(?:sk-|glpat-|github_pat_|pypi-AgE|hf_|AIza|xapp-|[rs]k_live_|whsec_)[\w-]{20,}"
_SHAPE = bytes(
    ord("a") if chr(byte) in string.ascii_letters + string.digits else 32 for byte in range(256)
)
_LONG_WORD = re.compile(b"a" * 12 + b"+")
_STAND_IN = re.compile(
    rb"(?:[_.-]?(?:my|your|the|a|some|test|fake|dummy|example|sample|wrong|bad|new|old|user|api"
    rb"|access|pass|word|wd|pw|pwd|phrase|secret|token|key|here|value|foo|bar|baz|change|me|it"
    rb"|true|false|null|none|string|required|read|write|inherit)){1,6}[_.-]?\d{0,4}"
    # The version of a package such as @inquirer/password.
    rb"|(?:npm:)?(?:(?:[~^]|[<>]=?)\d+(?:\.[\dx]+){1,2}(?:-[\w.]+)?|\d{1,3}(?:\.\d{1,3}){2})"
    rb"|(.)\1*|[<{*].*|\$\w+|%[(s].*|.*(?:\$[{(]|\{\{|\{\w*\}|xxxx|\.\.\.).*"
    + f"|.*(?:{MASKED}|{REMOVED})[0-9a-f]{{8}}.*".encode(),
    re.IGNORECASE,
)
_PLAIN_SETTING = re.compile(
    rb"[A-Za-z_. -]*|[\d.:]{1,15}|[\w+]+://[\w.:-]*(?:/[a-z_./-]*\d?)*|[.~]?/[\w./-]*"
)
_CHARACTERS_OF_A_WORD = re.compile(rb"[A-Z]?[a-z]{1,15}|[A-Z]{1,15}|\d+")
_IDENTIFIER = re.compile(rb"[A-Za-z_.:/\\@-]+")


@dataclass(frozen=True)
class Secret:
    path: str
    kind: str
    values: tuple[bytes, ...]
    """The lines of a key. Others have one."""
    before: bytes = b""
    after: bytes = b""
    """See `Mask`."""


def find_secrets(path: str, data: bytes) -> list[Secret]:
    """In the order of their first place. Prose, such as a commit's message, has no path."""
    if b"\0" in data[:8000] or (_KEY_STORE.fullmatch(path) and not data.isascii()):
        whole = _KEY_STORE.fullmatch(path) or _LOGIN_FILE.fullmatch(path)
        return [Secret(path, "key store", (data,))] if whole and len(data) >= 16 else []
    found = [*_keys(path, data), *_logins(path, data), *_tokens(path, data), *_named(path, data)]
    return list(dict.fromkeys(sorted(found, key=lambda each: data.find(each.values[0]))))


def is_login_file(path: str) -> bool:
    return bool(_LOGIN_FILE.fullmatch(path) or _PASSWORD_FILE.fullmatch(path))


def masks_for(secrets: Iterable[Secret], prefix: str = MASKED) -> Masks:
    """A word is made from its secret's first place, so it says nothing of the value."""
    masks: dict[tuple[bytes, bytes, bytes], Mask] = {}
    words: dict[bytes, str] = {}
    numbers: dict[str, Iterator[int]] = {}
    for secret in sorted(secrets, key=lambda each: (not each.path, each.path)):
        for value in secret.values:
            if value not in words:
                number = next(numbers.setdefault(secret.path, count()))
                words[value] = prefix + digest(secret.path, number)[:8]
            key = (value, secret.before, secret.after)
            masks[key] = Mask(words[value], *key)
    return Masks(tuple(masks.values()))


def _keys(path: str, data: bytes) -> Iterator[Secret]:
    """Line by line, which keeps the code around a key that is written as string literals."""
    if b"PRIVATE KEY" not in data and b"PuTTY" not in data:
        if _KEY_STORE.fullmatch(path) and _is_random(data.strip()) and len(data) < 200:
            yield Secret(path, "private key", (data.strip(),))
        return
    for start in _KEY_START.finditer(data):
        if b"END" not in data[max(0, start.start() - 20) : start.start()].rpartition(b"--")[2]:
            body = _KEY_END.split(data[start.end() : start.end() + _MOST_KEY_BYTES], maxsplit=1)[0]
            alone = body.replace(b"\\n", b"\n").split()
            words = _KEY_LINE.findall(body)
            if lines := [w for w in words if _is_random(w) or w in alone[:3]]:
                yield Secret(path, "private key", tuple(lines))


def _logins(path: str, data: bytes) -> Iterator[Secret]:
    for login in _LOGIN.finditer(data) if b"@" in data else ():
        user, password = login.groups()
        if len(user) >= 20 and _is_random(user):
            yield Secret(path, "token", (user,))
        if password:
            yield from _secret(path, "password in an address", password, b"//%s:" % user, b"@")


def _tokens(path: str, data: bytes) -> Iterator[Secret]:
    """The patterns are slow, so they get only the lines that hold a long, random word."""
    lines, done = [], 0
    for word in _LONG_WORD.finditer(data.translate(_SHAPE)):
        start, end = word.span()
        if end > done and end - start < 2000 and _is_random(data[start:end]):
            lead = data[max(done, start - 200) : start].rpartition(b"\n")[2]
            rest = data[end : end + 2000].partition(b"\n")[0]
            lines.append(lead + data[start:end] + rest)
            done = end + len(rest)
    if not lines:
        return
    text = b"\n".join(lines)
    values = _AUTHORIZATION.findall(text)
    for pattern in _token_patterns():
        for found in pattern.finditer(text.decode("latin-1")):
            # A group may be the secret, or only the kind of token.
            parts = [part for part in found.groups() if part and len(part) >= 16]
            values.append((parts[0] if parts else found[0].strip('"=: \n')).encode("latin-1"))
    for value in filter(_is_random, values):
        yield from _secret(path, "token", value)


def _named(path: str, data: bytes) -> Iterator[Secret]:
    """Values whose name, or whose file's, says that they are secret."""
    if _PASSWORD_FILE.fullmatch(path):
        for found in _LISTED_PASSWORD.finditer(data):
            yield from _secret(path, "password", found[1], data[found.start() : found.start(1)])
    for found in _SETTING.finditer(data) if _LOGIN_FILE.fullmatch(path) else ():
        value = found[group := "quoted" if found["quoted"] else "bare"]
        plain = _PLAIN_SETTING.fullmatch(value) or _LOGIN.search(value)
        if _SECRET_NAME.search(found["name"]) or not plain:
            before = data[found.start("name") : found.start(group)]
            yield from _secret(path, "setting", value, before)
    lowered, is_code = data.lower(), bool(_CODE.fullmatch(path))
    for found in (each for pattern in _ASSIGNMENTS for each in pattern.finditer(lowered)):
        if found["bare"] and (is_code or (found["sign"].strip() == b">" and b"</" not in data)):
            continue
        start, end = found.span("quoted" if found["quoted"] else "bare")
        name = data[max(0, found.start() - 20) : found.start("sign")]
        value = data[start:end]
        if not _SECRET_NAME.search(name) or b"://" in value:
            continue
        # A lexer has tokens too, and a form has a field for the password.
        telling = re.search(rb"(?i)(password|passwd|secret|secret_key)$", name)
        if _is_random(value) or (telling and not (is_code and _is_a_name(value))):
            yield from _secret(path, "password", value, data[found.start() : start])


def _secret(
    path: str, kind: str, value: bytes, before: bytes = b"", after: bytes = b""
) -> Iterator[Secret]:
    """A value that cannot be an ordinary word is a secret wherever it stands."""
    if _is_a_stand_in(value) or value.decode(errors="ignore").encode() != value:
        return
    if len(value) >= 8 and not _CHARACTERS_OF_A_WORD.fullmatch(value):
        yield Secret(path, kind, (value,))
    elif before and (is_login_file(path) or not _OF_TESTS.search(path)):
        yield Secret(path, kind, (value,), before, after)


def _is_a_stand_in(value: bytes) -> bool:
    """Also in the spellings with which a parser of addresses is tested."""
    letters = re.sub(rb"\W", b"", unquote_to_bytes(value).replace(b"@ss", b"ass"))
    return len(letters) < 3 or any(map(_STAND_IN.fullmatch, (value, letters)))


def _is_a_name(value: bytes) -> bool:
    return bool(_IDENTIFIER.fullmatch(value) and re.search(rb"(?i)pass|secret|\\", value))


def _is_random(value: bytes) -> bool:
    """Not a number, and not a name, even one in camel case with a number in it."""
    if len(value) < 8 or value.isdigit():
        return False
    pieces = re.findall(rb"[A-Z]?[a-z]+|[A-Z]+|\d+", value)
    numbers = sum(piece.isdigit() for piece in pieces)
    return numbers > 1 or len(value) < 3.3 * len(pieces) or value.startswith((b"AKIA", b"ASIA"))


@cache
def _token_patterns() -> list[re.Pattern[str]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    # Logins and keys are found above, whole. Azure's pattern fits every hash of a lock file.
    skipped = ("BasicAuthDetector", "PrivateKeyDetector", "AzureStorageKeyDetector")
    plugins: Iterable[type] = get_mapping_from_secret_type_to_class().values()
    known = [p for c in plugins if c.__name__ not in skipped for p in getattr(c, "denylist", ())]
    return [*known, re.compile(_NEWER_TOKENS, re.ASCII)]
