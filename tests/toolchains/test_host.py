from evaluator.toolchains.host import error_summary

CARGO = """\
    Updating crates.io index
error: failed to sync

Caused by:
  failed to load lockfile for project

Caused by:
  failed to select a version for the requirement `gone = "^0.5.0"`
    version 0.5.0 is yanked
"""


def test_a_summary_has_the_last_of_cargos_causes():
    assert error_summary(CARGO) == (
        "error: failed to sync: failed to select a version for the requirement "
        '`gone = "^0.5.0"`; version 0.5.0 is yanked'
    )


def test_a_summary_leaves_out_progress():
    assert error_summary("Resolving\nerror: no such package\nDone\n") == "error: no such package"
