"""Python projects."""

import glob
import re
from datetime import datetime
from posixpath import dirname

from evaluator.languages.python import packages
from evaluator.languages.python.manifest import Manifest, read_manifest
from evaluator.languages.python.project_runner import (
    REQUIREMENTS,
    SITE,
    import_roots,
)
from evaluator.runners.project import Pins, Project
from evaluator.toolchains import BuildEnvironment

_VERSION = re.compile(r"""(?m)^(?:__version__|VERSION)(?:: str)? = ["'](\d[\w.+!-]*)["']""")


class PythonProject(Project):
    language = "python"
    runner = "python-project"
    markers = (
        *("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt"),
        *("Pipfile", "pytest.ini", "tox.ini"),
    )
    source_patterns = ("*.py",)
    test_file_patterns = ("*/test_*.py", "*_test.py", "*_tests.py", "*/tests.py", "test.py")
    test_patterns = ("*/tests/*", "test/*", "testing/*", "*/conftest.py", "*/testdata/*")
    build_patterns = (
        *(*markers, "*/pyproject.toml", ".pytest.ini", "pytest.toml", "noxfile.py", "pylock.toml"),
        *("uv.lock", "poetry.lock", "pdm.lock", "*requirements*.txt", "requirements/*"),
    )

    def pin(self, environment: BuildEnvironment, date: datetime) -> Pins:
        manifest = read_manifest({path: self.text(path) for path in self.build_files})
        python = packages.choose_python(manifest)
        files = {REQUIREMENTS: packages.resolve(environment, manifest, python, date)}
        files |= self._installed(manifest)
        return Pins({path: text.encode() for path, text in files.items()}, {"python": python})

    @property
    def new_files(self) -> tuple[str, ...]:
        """The top-level modules that exist, but no new one, which could hide a library."""
        folders = {dirname(path) for path in self.source} - {"", *import_roots(self.files)}
        tops = sorted(folder for folder in folders if dirname(folder) not in folders)
        barred = (pattern for pattern in super().new_files if pattern.startswith("!"))
        modules = sorted(glob.escape(path) for path in self.source if dirname(path) not in folders)
        return (*(f"{folder}/*.py" for folder in tops), *modules, *barred)

    def _installed(self, manifest: Manifest) -> dict[str, str]:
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
        if dirname(manifest.version_file) in set(map(dirname, self.source)) - {""}:
            parts = tuple(int(part) for part in re.findall(r"\d+", version))
            text = f"__version__ = version = {version!r}\n"
            text += f"__version_tuple__ = version_tuple = {parts}\n"
            files |= {} if manifest.version_file in self.files else {manifest.version_file: text}
        return files
