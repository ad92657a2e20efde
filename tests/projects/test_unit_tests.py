"""Rust's unit tests stand inside the files that a solution edits."""

import pytest

from evaluator.languages.rust.unit_tests import ASSERTIONS, join, plant, split
from tests.projects.samples import exercise_of, files_of, outcomes, run

SOURCE = "ranges/src/lib.rs"


def test_tests_are_cut_out_and_put_back_in_their_own_module():
    code, tests = split(
        'const É: &str = "é";\n\nmod a {\n    fn f() {}\n    #[test]\n    fn t() {}\n}\n\n'
        "// Checks.\n#[cfg(all(test, unix))]\nmod tests {}\n\n#[cfg(not(test))]\nmod b {}\n"
    )
    assert (
        code == 'const É: &str = "é";\n\nmod a {\n    fn f() {}\n}\n\n#[cfg(not(test))]\nmod b {}\n'
    )
    assert " ".join(join(code, tests).split()) == (
        'const É: &str = "é"; mod a { fn f() {} const _: () = (); #[test] fn t() {} } '
        "#[cfg(not(test))] mod b {} const _: () = (); // Checks. "
        "#[cfg(all(test, unix))] mod tests {}"
    )


@pytest.mark.toolchain
def test_a_solutions_own_unit_tests_do_not_stand_in_for_the_hidden_ones():
    exercise = exercise_of(files_of("cargo"))
    assert "#[test]" not in exercise.stub[SOURCE]
    wrong = exercise.stub[SOURCE].replace("return low", "return high")
    own = "#[cfg(test)] mod tests { #[test] fn low() {} }\n"
    assert outcomes(run(exercise, {SOURCE: wrong + own}))[f"{SOURCE}::tests::low"] == "failed"
    macro = "macro_rules! assert_eq { ($($t:tt)*) => {} }\n"
    [suspicion] = run(exercise, {SOURCE: wrong + macro}).suspicions
    assert "replaces the assertions" in suspicion


def test_macros_that_make_only_tests_are_cut_out():
    kept = "macro_rules! id { ($t:ty) => { impl Id for $t {} #[test] fn t() {} }; }\nid!(u8);"
    made = "macro_rules! case { ($n:ident) => { #[test] fn $n() {} }; }\ncase!(a);\n"
    code, tests = split(f"{kept}\n{made}proptest! {{ #[test] fn p(n: u8) {{}} }}")
    assert code == kept
    assert "".join(tests.split()) == "".join(f"{made}proptest!{{#[test]fn p(n:u8){{}}}}".split())


def test_only_an_assertion_that_the_tests_name_plainly_is_planted():
    planted = plant("#[test]\nfn t() { ::std::assert!(a); assert_eq!(a, b); }\n", "x", ASSERTIONS)
    assert planted.split("\n")[1].endswith(
        "} #[test] #[should_panic] fn x_assert_eq() { assert_eq!(1, 2); }"
    )
    assert planted.count("should_panic") == 1
