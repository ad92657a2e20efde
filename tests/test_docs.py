"""The docs' links lead somewhere, and the commands and options that they name exist."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from evaluator.cli.app import app

ROOT = Path(__file__).parent.parent
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *sorted([*ROOT.glob("docs/**/*.md"), *ROOT.glob("clients/*/README.md")]),
]
PROGRAM = get_command(app)
OPTIONS = {
    name: {"--help", *(each for p in command.params for each in (*p.opts, *p.secondary_opts))}
    for name, command in {"": PROGRAM, **PROGRAM.commands}.items()
}
# Options of Ray, of model servers and of our scripts that the text names without their program.
OF_OTHER_PROGRAMS = {
    "--num-cpus",
    "--jinja",
    "--enable-auto-tool-choice",
    "--tool-call-parser",
}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def tokens(page):
    for block in MarkdownIt().enable("table").parse(page.read_text()):
        yield block
        yield from block.children or ()


def anchors(page):
    """As GitHub makes them."""
    found, parsed = set(), list(tokens(page))
    for index, token in enumerate(parsed):
        if token.type == "heading_open":
            title = "".join(part.content for part in parsed[index + 1].children)
            found.add(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-"))
    return found


def dead_links(page):
    targets = (token.attrGet("href") or token.attrGet("src") for token in tokens(page))
    for target in filter(None, targets):
        link = urlsplit(target)
        path = page.parent / unquote(link.path) if link.path else page
        if link.scheme:
            continue
        if not path.exists() or (link.fragment and link.fragment not in anchors(path)):
            yield target


def command_lines(page):
    for token in tokens(page):
        if token.type == "code_inline" or (token.type == "fence" and token.info == "sh"):
            for line in token.content.replace("\\\n", " ").splitlines():
                # What is quoted belongs to another program, such as an agent.
                yield re.sub(r""""[^"]*"|'[^']*'| #.*""", "", line)


def unknown_names(page):
    for line in command_lines(page):
        called = re.match(r"(?:\w+=\S* +)*(?:\S*/)?evaluator (?:([a-z]\S*))?", line)
        first = line.partition(" ")[0]
        if called and called[1]:
            command = called[1]
            if command not in OPTIONS:
                yield command
                continue
            known = OPTIONS[command]
        elif first and first in OPTIONS:
            known = OPTIONS[first]
        elif called or first.startswith("--"):
            known = OF_OTHER_PROGRAMS.union(*OPTIONS.values())
        else:
            continue
        yield from (name for name in re.findall(r"(?<!\S)--\w[\w-]*", line) if name not in known)


@each_page
def test_links_and_anchors_lead_somewhere(page):
    assert list(dead_links(page)) == []


@each_page
def test_the_commands_and_options_that_a_page_names_exist(page):
    assert list(unknown_names(page)) == []


def test_the_table_of_commands_lists_exactly_those_that_exist():
    table = (ROOT / "docs/commands.md").read_text().partition("| Command |")[2].partition("\n\n")[0]
    assert set(re.findall(r"(?m)^\| `([a-z]+)", table)) == set(PROGRAM.commands)


def test_every_option_is_in_the_manual():
    named = {name for page in PAGES for name in re.findall(r"--[\w-]+", page.read_text())}
    options = {name for command in PROGRAM.commands for name in OPTIONS[command]}
    assert {name for name in options if name.startswith("--")} <= named


def test_the_readme_links_to_every_page_of_the_manual():
    linked = {token.attrGet("href") for token in tokens(ROOT / "README.md")}
    assert {str(page.relative_to(ROOT)) for page in ROOT.glob("docs/**/*.md")} <= linked


def test_slips_in_a_page_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `x` top\n[a](#the-x-top) [b](#gone) ![c](gone.png) `--limt 3` `list --strict`\n"
        "```sh\nA=1 evaluator walk\nscripts/evaluator run --limit 1 \\\n  --title x\n```\n"
    )
    assert list(dead_links(page)) == ["#gone", "gone.png"]
    assert list(unknown_names(page)) == ["--limt", "--strict", "walk", "--title"]
