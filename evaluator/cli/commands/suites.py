"""`evaluator suites`."""

from evaluator.cli import flags


def suites(as_json: flags.Json = False) -> None:
    """List the suites that have a name, with their size, source and licence."""
    from evaluator.cli.terminal import add_row, out, print_json, table
    from evaluator.suites import bundled_suites, load_suite
    from evaluator.suites.public import PUBLIC_SUITES

    found: list[tuple[str, int, str, str, str | None]] = [
        (name, len(load_suite(name).exercises), "bundled", "Apache-2.0", None)
        for name in bundled_suites()
    ]
    found += [(name, s.exercises, s.url, s.licence, s.commit) for name, s in PUBLIC_SUITES.items()]
    notes = {name: suite.note for name, suite in PUBLIC_SUITES.items() if suite.note}
    if as_json:
        keys = ("name", "exercises", "source", "licence", "commit")
        listed = (dict(zip(keys, each, strict=True), note=notes.get(each[0])) for each in found)
        print_json({"suites": list(listed)})
        return
    rows = table(("suite",), ("exercises",), ("source", "licence"))
    for name, size, source, licence, _ in found:
        add_row(rows, name, str(size), source.removeprefix("https://"), licence)
    out.print(rows)
    for name, note in notes.items():
        out.print(f"{name}: {note}")
