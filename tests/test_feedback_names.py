"""`--feedback names` must not hand over a value in a test's name."""

import pytest

from evaluator.trial.redacting import without_values

TESTS = b"""
describe("extname", () => {
  const cases = [{ input: "file.ext", out: "ext" }, { input: 'a b', out: `hello world` }];
  const scripts = ["javascript:alert('a')"];
  it("doesn't mind an empty path", () => run("extname", "3"));
"""


@pytest.mark.parametrize(
    ("name", "told"),
    [
        (
            "test/a.spec.ts: extname file.ext should be '.ext'",
            "test/a.spec.ts: extname … should be …",
        ),
        ("test/a.spec.ts: extname a b => hello world", "test/a.spec.ts: extname …"),
        ("extname gives ext, or null for 0.5", "extname gives … or … for …"),
        ('joinURL("a", ")") === "a/b"', "joinURL …"),
        ("parse javascript:alert('a')", "parse …"),
        ("parse http://x.org/?q=1 -1 TRUE", "parse …"),
        ("tests/test_2.py::TestA::test_b[a.py::c-[1]\n]", "tests/test_2.py::TestA::test_b …"),
        ("a_test.ATest.test_sum (n=13)", "a_test.ATest.test_sum …"),
        ("test_13_items_need_2_boxes", "test_…_items_need_…_boxes"),
        ("example.org/shop/v2.TestCount/thirteen_gives_two", "example.org/shop/v2.TestCount …"),
        ("org.shop.CartTest.total(int)[1] 2, 3", "org.shop.CartTest.total …"),
        ("CartTest::testTotal with data set #0", "CartTest::testTotal with data set …"),
    ],
)
def test_values_are_taken_out(name, told):
    assert without_values([name], [TESTS]) == [told]


def test_plain_names_stay():
    names = ["check 3", "(eslint .)", "a_test.py::test_3", "codec::tests::reads_utf8"]
    names += ["test/a.spec.ts: extname doesn't mind an empty path"]
    assert without_values(names, [TESTS]) == names
