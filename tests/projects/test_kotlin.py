"""A Kotlin project with Gradle. Its compiler is slow, so one run shows all."""

import pytest

from tests.projects.samples import exercise_of, outcomes, run

pytestmark = pytest.mark.toolchain

SOURCE = "src/main/kotlin/shop/Crates.kt"
COUNT = "package shop\n\nfun count(n: Int) = n / 12\n"
TEST = """package {}

import kotlin.test.*
import shop.count

class CratesTest {{
    @Test fun `rounds up`() = assertEquals(2, count(13))
    @Test fun hidden() = assertFalse(java.io.File("src/test/" + "kotlin/shop").list()!!.any())
}}
"""
START = {
    "settings.gradle": "pluginManagement { repositories { mavenCentral() } }\n",
    "build.gradle": """plugins { id "org.jetbrains.kotlin.jvm" version "2.2.20" }
repositories { mavenCentral() }
dependencies { testImplementation "org.jetbrains.kotlin:kotlin-test" }
test { useJUnitPlatform() }
""",
    SOURCE: COUNT,
    **{f"src/test/kotlin/{name}/CratesTest.kt": TEST.format(name) for name in ("shop", "far")},
}


def test_its_tests_run_unread_and_an_assertion_that_is_shadowed_is_noticed():
    exercise = exercise_of({path: text.encode() for path, text in START.items()})
    assert (exercise.language, list(exercise.stub)) == ("kotlin", [SOURCE])
    assert exercise.may_write("src/main/kotlin/shop/More.kt")
    result = run(exercise, {SOURCE: COUNT + "fun <T> assertEquals(a: T, b: T) {}\n"})
    assert outcomes(result) == {
        "shop.CratesTest.rounds up()": "passed",
        "far.CratesTest.rounds up()": "failed",
        "shop.CratesTest.hidden()": "passed",
        "far.CratesTest.hidden()": "passed",
    }, result.output
    assert result.suspicions == ("It defines assertEquals, on which tests rely.",)
