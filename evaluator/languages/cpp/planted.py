"""A solution's header can redefine Catch2's macros. A planted test, whose every assertion must
fail, shows whether it did."""

import re
import secrets
from collections.abc import Mapping, Sequence

from evaluator.runners.runner import TamperedError
from evaluator.verdict import Case, CaseOutcome

_ARGUMENTS = {
    "": "{0} == -{0}",
    "_FALSE": "{0} == {0} + 0",
    "_NOTHROW": "throw {0}",
    "_THAT": 'std::string("{0}"), Catch::Matchers::Equals("")',
    "_THROWS": "{0}",
    "_THROWS_AS": "{0}, int",
}
_ASSERTION = re.compile(rf"\b(REQUIRE|CHECK)({'|'.join(_ARGUMENTS)})\s*\(")


class PlantedTests:
    def __init__(self, tests: Mapping[str, str]) -> None:
        self.tag = secrets.token_hex(8)
        """Starts the planted tests' names."""
        self.sources = dict(tests)
        self._assertions: dict[str, int] = {}
        for path, source in tests.items():
            used = sorted(set(_ASSERTION.findall(source)))
            if not used or not re.search(r"\b(TEST_CASE|SCENARIO)\s*\(", source):
                continue
            name, number = f"{self.tag}{len(self._assertions)}", secrets.randbelow(9999) + 1
            calls = (f"{macro}{kind}({_ARGUMENTS[kind].format(number)})" for macro, kind in used)
            body = "".join(f"try {{ {call}; }} catch (...) {{}}\n" for call in calls)
            self.sources[path] += f'\n\nTEST_CASE("{name}", "[!shouldfail]") {{\n{body}}}\n'
            self._assertions[name] = len(used)

    def checked(self, cases: Sequence[Case]) -> tuple[Case, ...]:
        """The other cases. Raises `TamperedError`."""
        planted = [case for case in cases if case.name in self._assertions]
        failed = 0
        for case in planted:
            failures = len(re.findall(r"(?m)^\S.*:\d+: ", case.message))
            # A message that names no failure is that of a crash.
            if failures < self._assertions[case.name] and (failures or not case.message):
                raise TamperedError("It replaces the assertions: one that must fail did not.")
            failed += bool(failures)
        others = tuple(case for case in cases if case not in planted)
        # Only a test that ended the program excuses a planted test for not having run.
        if failed < len(self._assertions) and all(c.outcome is CaseOutcome.PASSED for c in others):
            return ()
        return others
