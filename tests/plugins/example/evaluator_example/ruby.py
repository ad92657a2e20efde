"""Ruby, with real projects that are tested by Minitest, mining and flags."""

from pathlib import Path

from evaluator.plugins import Grammar, JUnitXmlRunner, Language, Project, Syntax, Toolchain

TOOLCHAIN = Toolchain(
    name="ruby",
    program="ruby",
    packages=("ruby=3.4",),
    probe="ruby -r minitest -e 'print RUBY_VERSION'",
    minimum=(3, 1),
)


class Minitest(JUnitXmlRunner):
    toolchain = TOOLCHAIN
    build = "find lib -name '*.rb' -print0 | xargs -0 -n1 ruby -c"
    command = 'ruby -Ilib -Itest .evaluator/run_minitest.rb "$@"'
    report = "report.xml"

    def fixed_files(self):
        script = Path(__file__).with_name("run_minitest.rb").read_bytes()
        return {**super().fixed_files(), ".evaluator/run_minitest.rb": script}


class Gem(Project):
    language = "ruby"
    runner = "minitest"
    markers = ("Gemfile", "Rakefile")
    source_patterns = ("lib/*.rb",)
    test_file_patterns = ("test/*_test.rb", "*/test_*.rb")
    test_patterns = ("test/*",)
    build_patterns = ("Gemfile*", "Rakefile", "*.gemspec")


GRAMMAR = Grammar(
    suffixes={".rb": "ruby"},
    strings=["string"],
    numbers=["integer", "float"],
    blocks=["program", "body_statement", "then", "else"],
    branches=["if", "elsif", "if_modifier"],
    functions=["method", "singleton_method"],
    binary=["binary", "operator_assignment"],
    integers=["integer"],
    definitions={"method": "name", "singleton_method": "name", "class": "name", "module": "name"},
    constructor="initialize",
    suspects={
        "call_stack": [{"kind": "identifier", "regex": "^caller(_locations)?$"}],
        "test_framework": [{"kind": "constant", "regex": "^Minitest$"}],
    },
)

LANGUAGE = Language(
    name="ruby",
    suffixes=(".rb",),
    syntax=Syntax(labels=("rb", "ruby"), code=(r"(?:def|class|module|require) \S",), comment="#"),
    grammar=GRAMMAR,
    toolchain=TOOLCHAIN,
    runners={"minitest": Minitest},
    runner="minitest",
    projects=(Gem,),
    test_files=("test/*",),
    build_outputs=("pkg/*", "report.xml"),
)
