import pytest

from evaluator.config import load_config
from evaluator.errors import InputError

TEXT = """\
suite = "tasks"
temperature = 0
prompts = "prompts"
system_prefix = "Réponds vite."
params = {top_k = 5, top_p = 0.9}

[[models]]
name = "small"
model = "openai/small"
max_tokens = 100
params = {top_k = 1}

[server]
suites = ["polyglot", "../other"]
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_entry_overrides_the_shared_conditions_and_paths_start_at_the_file(tmp_path, encoding):
    (tmp_path / "a.toml").write_text(TEXT, encoding, newline="\r\n")
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/task.j2").write_text("Go.")
    config = load_config(tmp_path / "a.toml")
    assert config.choices(config.entry("small")) == {
        "suite": str(tmp_path / "tasks"),
        "name": "small",
        "model": "openai/small",
        "temperature": 0,
        "max_tokens": 100,
        "params": {"top_k": 1, "top_p": 0.9},
        "system_prefix": "Réponds vite.",
        "prompts": {"task.j2": "Go."},
    }
    assert config.server.suites == ["polyglot", str(tmp_path.parent / "other")]


ENTRY = '[[models]]\nname = "a"\nmodel = "noop"\n'


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("temprature = 1", "unknown key temprature. Did you mean temperature"),
        ("[server]\nallow_path = true", "allow_paths"),
        ('[server]\nallow_paths = "false"', "should be true or false"),
        ('[[models]]\nname = "a"', "model in [[models]] entry 1 is missing"),
        ('[models]\nname = "a"', "headed [[models]]"),
        (ENTRY * 2, "2 models are named 'a'"),
        (ENTRY + 'api_key_env = "sk-secret"', "the name of a variable"),
        (ENTRY + 'api_key = "sk-secret"', "api_key_env"),
        (ENTRY + 'api_base = "localhost:8080"', "should start with http"),
        ("attempts = 0", "attempts should be from 1 to 100"),
        ("temperature = nan", "temperature"),
        ('edit_format = "sed"', "should be one of"),
        ("prompts = 3", "should be a path"),
        ('suite = "a\\u0000b"', "should be a path"),
        ("params = {day = 2020-01-01}", "params.day"),
        ("suite = ", "not valid TOML"),
        (None, "Cannot read the config"),
    ],
)
def test_a_slip_gets_one_line_that_names_it(tmp_path, text, named):
    if text is not None:
        (tmp_path / "a.toml").write_text(text)
    with pytest.raises(InputError) as caught:
        load_config(tmp_path / "a.toml")
    message = str(caught.value)
    assert named in message and "a.toml" in message
    assert "\n" not in message and "sk-secret" not in message


def test_a_shared_key_does_not_follow_an_entry_to_another_address(tmp_path):
    entries = {"same": "", "moved": 'api_base = "http://127.0.0.1:1/v1"'}
    tables = (f'[[models]]\nname = "{k}"\nmodel = "openai/x"\n{v}\n' for k, v in entries.items())
    (tmp_path / "a.toml").write_text('api_key_env = "KEY"\n' + "".join(tables))
    config = load_config(tmp_path / "a.toml")
    assert [config.choices(each).get("api_key_env") for each in config.models] == ["KEY", None]
