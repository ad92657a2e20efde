"""Python projects."""

import glob
import re
from datetime import datetime
from functools import cached_property
from posixpath import dirname, join

from evaluator.languages.python import packages
from evaluator.languages.python.manifest import Manifest, read_manifest
from evaluator.languages.python.project_runner import (
    REQUIREMENTS,
    SITE,
    TEST_FILES,
    import_roots,
)
from evaluator.runners.project import FileRole, Pins, Project, matches
from evaluator.runners.versions import versions_in_use
from evaluator.toolchains import BuildEnvironment

_COMPILED = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd")
_EXTENSION = re.compile(r"\b(?:Extension|cythonize|Pybind11Extension)\(")
_VERSION = re.compile(r"""(?m)^(?:__version__|VERSION)(?:: str)? = ["'](\d[\w.+!-]*)["']""")


class PythonProject(Project):
    language = "python"
    runner = "python-project"
    markers = (
        *("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt"),
        *("Pipfile", "pytest.ini", "tox.ini"),
    )
    source_patterns = ("*.py",)
    test_file_patterns = TEST_FILES
    test_patterns = ("*/tests/*", "test/*", "testing/*", "*/conftest.py", "*/testdata/*")
    build_patterns = (
        *(*markers, "*/pyproject.toml", ".pytest.ini", "pytest.toml", "noxfile.py", "pylock.toml"),
        *("uv.lock", "poetry.lock", "pdm.lock", "*requirements*.txt", "requirements/*"),
        *(".python-version", "manage.py"),
    )

    def pin(self, environment: BuildEnvironment, date: datetime) -> Pins:
        lists = (path for path in self.files if path.endswith((".txt", ".in")))
        manifest = read_manifest({path: self.text(path) for path in (*self.build_files, *lists)})
        in_use = versions_in_use(self, "python", [".python-version"], r"3\.\d+")
        asked = ".".join(self.settings.runtime.split(".")[:2])
        python = asked or packages.choose_python(manifest, in_use)
        options = {"python": python}
        if self._has_extensions:
            options["extensions"] = "true"
            manifest.dependencies += ["setuptools", *manifest.for_building]
        pins = packages.resolve(environment, manifest, python, date)
        files = {REQUIREMENTS: packages.without_unbuildable(environment, manifest, python, pins)}
        for folder, project in (*manifest.members.items(), ("", manifest)):
            files |= self.installed(project, folder)
        has_pytest = any("pytest" in line.lower() for line in manifest.for_tests())
        if "DJANGO_SETTINGS_MODULE" in self.text("manage.py") and not has_pytest:
            options["framework"] = "django"
        return Pins({path: text.encode() for path, text in files.items()}, options)

    def role(self, path: str) -> FileRole:
        role = super().role(path)
        compiled = role is FileRole.OTHER and path.endswith(_COMPILED) and self._has_extensions
        return FileRole.SOURCE if compiled and not matches(path, self.other_patterns) else role

    @cached_property
    def _has_extensions(self) -> bool:
        return bool(_EXTENSION.search(self.text("setup.py")))

    @property
    def new_files(self) -> tuple[str, ...]:
        """The top-level modules that exist, but no new one, which could hide a library."""
        folders = {dirname(path) for path in self.source if path.endswith(".py")} - {
            "",
            *import_roots(self.files),
        }
        tops = sorted(folder for folder in folders if dirname(folder) not in folders)
        barred = (pattern for pattern in super().new_files if pattern.startswith("!"))
        modules = sorted(
            glob.escape(path)
            for path in self.source
            if dirname(path) not in folders or path.endswith(_COMPILED)
        )
        return (*(f"{folder}/*.py" for folder in tops), *modules, *barred)

    def installed(self, manifest: Manifest, folder: str = "") -> dict[str, str]:
        """What installing the project would write, for code that reads its own metadata."""
        if not manifest.name:
            return {}
        shallow_first = sorted(self.source, key=lambda path: (path.count("/"), path))
        in_source = (
            found[1] for path in shallow_first if (found := _VERSION.search(self.text(path)))
        )
        version = manifest.version if manifest.version[:1].isdigit() else next(in_source, "0.0.0")
        info = f"{SITE}/{re.sub(r'[^a-z0-9]+', '_', manifest.name.lower())}-{version}.dist-info"
        files = {
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {manifest.name}\n"
            f"Version: {version}\n",
            f"{info}/entry_points.txt": "".join(
                f"[{group}]\n" + "".join(f"{name} = {target}\n" for name, target in entries.items())
                for group, entries in manifest.entry_points.items()
            ),
        }
        for name, target in manifest.entry_points.get("console_scripts", {}).items():
            if re.fullmatch(r"\w[\w.-]*", name):
                files[f"{SITE}/bin/{name}"] = (
                    "#!/usr/bin/env python\nimport pkgutil, sys\n"
                    f"sys.exit(pkgutil.resolve_name({target.partition('[')[0].strip()!r})())\n"
                )
        version_file = join(folder, manifest.version_file)
        if manifest.version_file and dirname(version_file) in set(map(dirname, self.source)) - {""}:
            parts = tuple(int(part) for part in re.findall(r"\d+", version))
            text = f"__version__ = version = {version!r}\n"
            text += f"__version_tuple__ = version_tuple = {parts}\n"
            files |= {} if version_file in self.files else {version_file: text}
        return files
