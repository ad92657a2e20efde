"""What a Python project says of itself, wherever it says it. None of its code is run."""

import ast
import configparser
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from posixpath import dirname, join, normpath
from typing import Any

from packaging.utils import canonicalize_name

from evaluator.errors import BrokenExerciseError

_LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
_FOR_TESTS = re.compile(r"(?i)(?<![a-z])(?:py|unit)?test(?:s|ing)?(?![a-z])")
_FOR_DEVELOPERS = re.compile(r"(?i)(?<![a-z])(?:dev|develop|development|ci)(?![a-z])")
_REQUIREMENTS_FILE = re.compile(
    r"(?:tests?/)?(?:[\w.-]*requirements[\w.-]*|requirements/[^/]+)\.txt"
)
_INSTALLER = re.compile(r"(?:poetry|pdm|pipenv|uv)(?![\w.-])")
_MAIN_FILE = re.compile(r"requirements(?:[-_/](?:base|main|common|prod|production))?\.txt")


@dataclass
class Manifest:
    name: str = ""
    version: str = ""
    python: str = ""
    """The versions that it allows, as a specifier."""
    dependencies: list[str] = field(default_factory=list)
    extras: dict[str, list[str]] = field(default_factory=dict)
    groups: dict[str, list[str]] = field(default_factory=dict)
    """Other lists of requirements: dependency groups, requirements files, tox's."""
    entry_points: dict[str, dict[str, str]] = field(default_factory=dict)
    version_file: str = ""
    """A module that a build writes from the git tags."""
    locked: list[str] = field(default_factory=list)
    for_building: list[str] = field(default_factory=list)
    workspace: list[str] = field(default_factory=list)
    """Patterns of the folders of projects that are installed with this one."""
    members: dict[str, "Manifest"] = field(default_factory=dict)
    """The other projects in the repository, by folder. The tests import them from there."""

    @property
    def projects(self) -> dict[str, "Manifest"]:
        """This one and its members, by their normalised names."""
        every = (*self.members.values(), self)
        return {canonicalize_name(each.name or "unnamed-project"): each for each in every}

    def for_tests(self) -> list[str]:
        """The developers' list often holds much else, so it counts only for want of a better."""
        lists = [*self.extras.items(), *self.groups.items()]
        wanted = [each for name, found in lists if _FOR_TESTS.search(name) for each in found]
        others = [each for name, found in lists if _FOR_DEVELOPERS.search(name) for each in found]
        installed = (
            member
            for folder, member in self.members.items()
            if any(fnmatchcase(folder, pattern) for pattern in self.workspace)
        )
        of_members = [each for member in installed for each in member.for_tests()]
        return [*self.dependencies, *(wanted or others), *of_members]


def member_folders(paths: Iterable[str]) -> list[str]:
    folders = {dirname(path) for path in paths if path.endswith("/pyproject.toml")}
    return sorted(f for f in folders if not re.search(r"(^|/)(examples?|tests?|docs?)(/|$)", f))


def read_manifest(texts: Mapping[str, str]) -> Manifest:
    manifest = Manifest()
    readers = {"setup.py": _setup_py, "setup.cfg": _setup_cfg, "pyproject.toml": _pyproject}
    readers |= {"Pipfile": _pipfile, **dict.fromkeys(_LOCK_FILES, _lock_file)}
    for path, read in readers.items():
        try:
            if path in texts:
                read(texts[path], manifest)
        except (
            ValueError,
            TypeError,
            AttributeError,
            LookupError,
            SyntaxError,
            configparser.Error,
        ) as error:
            raise BrokenExerciseError(f"Its {path} can't be read: {error}. Correct it.") from error
    for lines in (manifest.dependencies, *manifest.extras.values()):
        if any(line.startswith("-r ") for line in lines):
            lines[:] = _requirements("", {**texts, "": "\n".join(lines)}, set())
    for path in filter(_REQUIREMENTS_FILE.fullmatch, sorted(texts)):
        found = list(_requirements(path, texts, set()))
        if _MAIN_FILE.fullmatch(path):
            manifest.dependencies += found
        else:
            manifest.groups[path] = found
    if not any(map(_FOR_TESTS.search, (*manifest.extras, *manifest.groups))):
        of_tox = _tox(texts)
        # There tox only installs the tool that installs the developers' list.
        if not any(map(_INSTALLER.match, of_tox)):
            manifest.groups["testenv tests"] = of_tox
    for folder in member_folders(texts):
        with suppress(BrokenExerciseError):  # A template, perhaps.
            member = read_manifest({"pyproject.toml": texts[f"{folder}/pyproject.toml"]})
            manifest.members |= {folder: member} if member.name else {}
    return manifest


def _pyproject(text: str, manifest: Manifest) -> None:
    table = tomllib.loads(text)
    project, tool = table.get("project", {}), table.get("tool", {})
    _poetry(tool.get("poetry", {}), manifest)
    manifest.name = project.get("name", manifest.name)
    manifest.version = project.get("version", manifest.version)
    manifest.python = project.get("requires-python", manifest.python)
    manifest.dependencies += project.get("dependencies", [])
    manifest.extras |= project.get("optional-dependencies", {})
    manifest.entry_points |= project.get("entry-points", {})
    if scripts := project.get("scripts"):
        manifest.entry_points["console_scripts"] = scripts
    groups = {canonicalize_name(n): each for n, each in table.get("dependency-groups", {}).items()}
    manifest.groups |= {name: list(_group(name, groups, ())) for name in groups}
    manifest.groups |= tool.get("pdm", {}).get("dev-dependencies", {})
    manifest.groups["uv dev"] = tool.get("uv", {}).get("dev-dependencies", [])
    manifest.for_building = table.get("build-system", {}).get("requires", [])
    manifest.workspace = tool.get("uv", {}).get("workspace", {}).get("members", [])
    dynamic = tool.get("setuptools", {}).get("dynamic", {})
    manifest.dependencies += _included(dynamic.get("dependencies", {}))
    extras = dynamic.get("optional-dependencies", {})
    manifest.extras |= {name: _included(source) for name, source in extras.items()}
    hatch, scm = tool.get("hatch", {}), tool.get("setuptools_scm", {})
    for name, env in hatch.get("envs", {}).items():
        found = [*env.get("dependencies", []), *env.get("extra-dependencies", [])]
        manifest.groups["hatch dev" if name == "default" else name] = found
    hook = hatch.get("build", {}).get("hooks", {}).get("vcs", {})
    manifest.version_file = (
        scm.get("version_file") or scm.get("write_to") or hook.get("version-file", "")
    )


def _included(source: Mapping[str, Any]) -> list[str]:
    """setuptools' `{ file = … }`, as lines that `read_manifest` replaces with those files' own."""
    return [f"-r {path}" for path in _lines(source.get("file"))]


def _group(name: str, groups: Mapping[Any, Any], within: tuple[str, ...]) -> Iterator[str]:
    for each in () if name in within else groups.get(name, ()):
        if isinstance(each, str):
            yield each
        else:
            yield from _group(canonicalize_name(each["include-group"]), groups, (*within, name))


def _poetry(poetry: Mapping[str, Any], manifest: Manifest) -> None:
    manifest.name = poetry.get("name", manifest.name)
    manifest.version = poetry.get("version", manifest.version)
    manifest.dependencies += _from_table(poetry.get("dependencies", {}))
    if isinstance(python := poetry.get("dependencies", {}).get("python"), str):
        manifest.python = _specifier(python)
    manifest.groups["poetry dev"] = _from_table(poetry.get("dev-dependencies", {}))
    for name, group in poetry.get("group", {}).items():
        manifest.groups[f"poetry {name}"] = _from_table(group.get("dependencies", {}))
    manifest.entry_points |= poetry.get("plugins", {})
    if scripts := {k: v for k, v in poetry.get("scripts", {}).items() if isinstance(v, str)}:
        manifest.entry_points["console_scripts"] = scripts


def _pipfile(text: str, manifest: Manifest) -> None:
    table = tomllib.loads(text)
    manifest.dependencies += _from_table(table.get("packages", {}))
    manifest.groups["pipenv dev"] = _from_table(table.get("dev-packages", {}))


def _from_table(packages: Mapping[str, Any]) -> list[str]:
    """Poetry's and Pipenv's form: name -> a range of versions, a table, or a list of tables."""
    found = []
    for name, value in packages.items():
        spec = value if isinstance(value, dict) else {"version": value}
        if name != "python":
            extras = f"[{','.join(spec['extras'])}]" if spec.get("extras") else ""
            conditional = "python" in spec or not isinstance(spec.get("version"), str)
            versions = "" if conditional else _specifier(spec["version"])
            found.append(f"{name}{extras}{versions};{spec.get('markers', '')}".rstrip(";"))
    return found


def _specifier(versions: str) -> str:
    if found := re.fullmatch(r"\^ ?((?:0\.)*\d+)\S*", versions):
        return f">={versions[1:]},=={found[1]}.*"
    if found := re.fullmatch(r"~ ?(\d+(?:\.\d+)?)\S*", versions):
        return f">={versions[1:]},=={found[1]}.*"
    if re.fullmatch(r"\d[\w.*]*", versions):
        return f"=={versions}"
    return "" if re.search(r"[|^]|^\*", versions) else re.sub(r"(?<=\d) +(?=[<>!])", ",", versions)


def _lock_file(text: str, manifest: Manifest) -> None:
    table = tomllib.loads(text)
    packages = table.get("package") or table.get("packages", [])
    manifest.locked += [f"{p['name']}=={p['version']}" for p in packages if "version" in p]


def _ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return {name: dict(section) for name, section in parser.items()}


def _setup_cfg(text: str, manifest: Manifest) -> None:
    ini = _ini(text)
    tables = {name: ini.get(f"options.{name}", {}) for name in ("extras_require", "entry_points")}
    _setuptools({**ini.get("metadata", {}), **ini.get("options", {}), **tables}, manifest)


def _setup_py(text: str, manifest: Manifest) -> None:
    tree = ast.parse(text)
    assignments = (node for node in tree.body if isinstance(node, ast.Assign))
    names = {ast.unparse(node.targets[0]): node.value for node in assignments}

    def value(node: ast.expr | None) -> Any:
        match node:
            case ast.Constant():
                return node.value
            case ast.Name() if node.id in names:
                named = names.pop(node.id)  # so that `a = a + b` ends
                found, names[node.id] = value(named), named
                return found
            case ast.List() | ast.Tuple():
                return [each for each in map(value, node.elts) if each]
            case ast.Dict():
                return dict(zip(map(value, node.keys), map(value, node.values), strict=True))
            case ast.BinOp(op=ast.Add()):
                return _lines(value(node.left)) + _lines(value(node.right))
        return None

    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("setup"):
            _setuptools({str(each.arg): value(each.value) for each in call.keywords}, manifest)


def _setuptools(options: Mapping[str, Any], manifest: Manifest) -> None:
    texts = {key: value for key, value in options.items() if isinstance(value, str)}
    manifest.name = texts.get("name", manifest.name)
    manifest.version = texts.get("version", manifest.version)
    manifest.python = texts.get("python_requires", manifest.python)
    manifest.dependencies += _lines(options.get("install_requires"))
    if for_tests := _lines(options.get("tests_require")):
        manifest.groups["tests_require"] = for_tests
    for name, found in (options.get("extras_require") or {}).items():
        manifest.extras[str(name)] = _lines(found)
    if isinstance(groups := options.get("entry_points"), dict):
        for group, lines in groups.items():
            pairs = (line.partition("=") for line in _lines(lines))
            manifest.entry_points[group] = {name.strip(): to.strip() for name, _, to in pairs}


def _tox(texts: Mapping[str, str]) -> list[str]:
    with suppress(configparser.Error):
        env = _ini(texts.get("tox.ini", "")).get("testenv", {})
        # A line with a colon is for some of tox's environments only.
        lines = [line for line in _lines(env.get("deps")) if not re.match(r"[^ ]*: ", line)]
        lines += [f".[{extra}]" for extra in _lines(env.get("extras"))]
        listed = "\n".join(lines).replace("{toxinidir}/", "")
        return list(_requirements("tox.ini", {**texts, "tox.ini": listed}, set()))
    return []


def _requirements(path: str, texts: Mapping[str, str], seen: set[str]) -> Iterator[str]:
    seen.add(path)
    for line in _lines(re.sub(r"\\\r?\n", " ", texts.get(path, ""))):
        if found := re.fullmatch(r"(?:-r|--requirement)[ =]*(\S+)", line):
            if (other := normpath(join(dirname(path), found[1]))) not in seen:
                yield from _requirements(other, texts, seen)
        elif (line := line.removeprefix("-e ")) and not line.startswith("-"):
            yield line.partition(" --")[0].strip()


def _lines(value: str | Iterable[object] | None) -> list[str]:
    lines = value.splitlines() if isinstance(value, str) else map(str, value or ())
    return [text for line in lines if (text := re.sub(r"(^|\s)#.*", "", line).strip())]
