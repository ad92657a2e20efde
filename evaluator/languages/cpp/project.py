"""C and C++ projects that are built with CMake and tested with CTest."""

import glob
from posixpath import dirname, splitext

from evaluator.languages.cpp.ctest import CMAKE_FILES, SUFFIXES
from evaluator.runners.project import FileRole, Project, matches

_TEST_FOLDERS = ("*/test/*", "*/tests/*", "*/unittest/*", "*/unittests/*", "*/testing/*")
_TEST_NAMES = ("*[._-]test", "*[._-]tests", "*_unittest", "*/test_*", "*/test", "*Test", "*Tests")


class CMakeProject(Project):
    language = "cpp"
    runner = "cmake-project"
    markers = ("CMakeLists.txt",)
    source_patterns = tuple(f"*{suffix}" for suffix in SUFFIXES)
    test_file_patterns = tuple(
        f"{name}.{suffix}"
        for name in (*_TEST_FOLDERS, *_TEST_NAMES)
        for suffix in ("c", "cc", "cpp", "cxx")
    )
    # Their CMakeLists.txt names the new tests, so it is hidden with them.
    test_patterns = (*_TEST_FOLDERS, "*/testdata/*")
    build_patterns = CMAKE_FILES
    other_patterns = (
        *Project.other_patterns,
        *(f"*/{name}/*" for name in ("external", "extern", "deps", "thirdparty", "fuzzing")),
    )

    def role(self, path: str) -> FileRole:
        return FileRole.TEST if matches(path, self.test_patterns) else super().role(path)

    @property
    def new_files(self) -> tuple[str, ...]:
        """A new header at the top of a folder that is searched could stand in for the system's."""
        folders = sorted({dirname(path) for path in self.source} - {"", "src", "include"})
        loose = sorted(glob.escape(path) for path in self.source if dirname(path) not in folders)
        suffixes = sorted({splitext(path)[1] for path in self.source})
        barred = (pattern for pattern in super().new_files if pattern.startswith("!"))
        return (*(f"{folder}/*{s}" for folder in folders for s in suffixes), *loose, *barred)
