"""A repository with made-up secrets in every place where they are committed by mistake."""

import asyncio
import base64
import hashlib
import json
import pickle
import shutil
import zipfile
from types import SimpleNamespace

import pytest

from evaluator.attempt import Reply
from evaluator.edits import write_change
from evaluator.errors import InputError
from evaluator.grading import Grader
from evaluator.masking import REMOVED
from evaluator.prompts.conversations import first_prompt
from evaluator.spec import GradeOptions, ModelOptions, TrialOptions
from evaluator.suites import load_suite
from evaluator.suites.clone import Remote
from evaluator.suites.credentials import find_secrets, masks_for
from evaluator.suites.mined import Task
from evaluator.suites.patches import write_patch
from evaluator.suites.snapshots import Snapshot, Snapshots
from evaluator.trial import evaluate
from evaluator.trial.apply import Applier
from tests.mining.repositories import commit, findings_of
from tests.product import cli
from tests.scripted_model import ScriptedModel
from tests.solvers.agent.trials import play


def made_up(name, length=20):
    text = base64.b64encode(hashlib.sha512(name.encode()).digest()).decode()
    return "".join(filter(str.isalnum, text))[:length]


def pem(name):
    lines = "".join(made_up(f"{name}{n}", 64) + "\n" for n in range(3))
    return f"-----BEGIN RSA PRIVATE KEY-----\n{lines}-----END RSA PRIVATE KEY-----\n"


def checksum(text):
    return hashlib.sha256(text.encode()).hexdigest()


UNNEEDED = {name: made_up(name) for name in ("env", "npm", "index", "lock", "message", "source")}
UNNEEDED |= {"key": made_up("deploy1", 64), "weak": "hunter2"}
NEEDED = [made_up("server0", 64), made_up("fixture0", 64), made_up("salt")]
PYPROJECT = '[project]\nname = "bank"\nversion = "1"\n'
SOURCE = f"""API_KEY = "{UNNEEDED["source"]}"
SIGNING_SECRET = "{made_up("salt")}"
EXAMPLE = "https://user:pass@example.com"


def fee(amount):
    return 0
"""
SOLVED = SOURCE.replace("return 0", "return amount // 10")
TESTS = f"""import hashlib, pathlib
from bank import fees

def checksum(text):
    return hashlib.sha256(text.encode()).hexdigest()

def test_keys():
    assert checksum(pathlib.Path("certs/server.pem").read_text()) == "{checksum(pem("server"))}"
    assert checksum(pathlib.Path("tests/key.pem").read_text()) == "{checksum(pem("fixture"))}"
    assert checksum(fees.SIGNING_SECRET) == "{checksum(made_up("salt"))}"
"""
NEW_TEST = """
def test_fee():
    print(pathlib.Path("certs/server.pem").read_text(), fees.SIGNING_SECRET)
    assert fees.fee(100) == 10, fees.SIGNING_SECRET + pathlib.Path("tests/key.pem").read_text()
"""
START = {
    "pyproject.toml": PYPROJECT,
    "bank/__init__.py": "",
    "bank/fees.py": SOURCE,
    "tests/test_fees.py": TESTS,
    "tests/key.pem": pem("fixture"),
    "certs/server.pem": pem("server"),
    "deploy/id_rsa": pem("deploy"),
    ".env": f"DEBUG=true\nDATABASE={UNNEEDED['env']}\nDB_PASSWORD={UNNEEDED['weak']}\n",
    ".npmrc": f"//registry.test/:_authToken={UNNEEDED['npm']}\n",
    "web/package-lock.json": f'{{"resolved": "https://ci:{UNNEEDED["lock"]}@registry.test/a.tgz"}}',
    "notes/odd\x01name.txt": "",
}
FEATURE = {
    "bank/fees.py": SOLVED,
    "tests/test_fees.py": TESTS + NEW_TEST,
    "pyproject.toml": f'{PYPROJECT}[tool.x]\nurl = "http://ci:{UNNEEDED["index"]}@host/simple"\n',
    ".env": "DEBUG=true\n",
}
MESSAGE = f"Charge a tenth\n\nDrop {UNNEEDED['env']}; see ftp://me:{UNNEEDED['message']}@host/a"


def leaked(text):
    """Half of a secret is a leak too."""
    secrets = [*UNNEEDED.values(), *NEEDED]
    return [each for each in secrets if each[:10] in str(text) or each[-10:] in str(text)]


@pytest.fixture(scope="module")
def mined(tmp_path_factory):
    repo, suite = (tmp_path_factory.mktemp(name) for name in ("bank", "suite"))
    commit(repo, "Start", START)
    commit(repo, MESSAGE, FEATURE)
    finding, *_ = asyncio.run(findings_of(repo, suite))
    [exercise] = load_suite(str(suite)).exercises
    return SimpleNamespace(repo=repo, suite=suite, finding=finding, exercise=exercise)


@pytest.fixture(scope="module")
def unscrubbed(tmp_path_factory):
    """As a release that knew nothing of secrets wrote it."""
    folder = tmp_path_factory.mktemp("old")
    files = {path: text.encode() for path, text in START.items() if path.isprintable()}
    tests = {path: files.pop(path) for path in list(files) if path.startswith("tests/")}
    Snapshots(folder / "project.zip").add(Snapshot(files, tests))
    task = Task(
        instructions=MESSAGE,
        language="python",
        runner="python-project",
        reference=write_patch({"bank/fees.py": SOURCE.encode()}, {"bank/fees.py": SOLVED.encode()}),
    )
    (folder / "tasks").mkdir()
    (folder / "tasks/a.toml").write_text(task.toml())
    stored = task.exercise("a", Snapshots(folder / "project.zip").named["first"])
    return stored, load_suite(str(folder)).exercises[0]


@pytest.mark.toolchain
def test_a_suite_holds_only_the_secrets_that_its_tests_need(mined):
    with zipfile.ZipFile(mined.suite / "project.zip") as archive:
        assert leaked([archive.read(name) for name in archive.namelist()]) == NEEDED
    [task] = mined.suite.glob("tasks/*")
    assert not leaked([task.read_text(), (mined.suite / "mining.jsonl").read_text()])
    assert mined.exercise.left_out == ()
    assert f"http://ci:{REMOVED}" in mined.exercise.instructions
    assert mined.exercise.support[".env"].startswith(b"DEBUG=true\n")


@pytest.mark.toolchain
def test_what_was_removed_kept_or_dropped_is_listed_also_by_a_second_run(mined):
    listed = {(path, what.split(": ")[-1][:4]) for path, what in mined.finding.omissions}
    removed = [".env", ".npmrc", "deploy/id_rsa", "pyproject.toml", "web/package-lock.json"]
    assert listed == {
        *((path, "remo") for path in (*removed, "bank/fees.py", "a commit's message")),
        *((path, "kept") for path in ("tests/key.pem", "certs/server.pem", "bank/fees.py")),
        ("notes/odd\\x01name.txt", "its "),
    }
    again = cli("mine", mined.repo, "--output", mined.suite)
    assert all(path in again.stdout for path, _ in listed)
    assert not leaked(again.stdout + again.stderr)


@pytest.mark.toolchain
@pytest.mark.parametrize("edit_format", ["whole", "diff", "str-replace"])
async def test_an_edit_beside_a_masked_value_passes_and_feedback_shows_none(mined, edit_format):
    exercise, options, grader = mined.exercise, TrialOptions(edit_format=edit_format), Grader()
    assert not leaked(first_prompt(exercise, options))

    async def judged(body):
        files = {path: text.replace("return 0", body) for path, text in exercise.stub.items()}
        reply = Reply(write_change(exercise.stub, files, edit_format))
        return await evaluate(
            Applier(exercise, exercise.stub, options),
            reply,
            lambda files: grader.grade(exercise, files, GradeOptions()),
        )

    assert (await judged("return int(amount / 10)")).solved
    wrong = await judged("return SIGNING_SECRET * 3")
    assert "MASKED" in wrong.feedback
    assert not leaked(wrong)


@pytest.mark.toolchain
async def test_an_agent_finds_no_secret_in_its_workspace(mined):
    command = 'git log -p; cat "$EVALUATOR_PROMPT_FILE"; sed -i "s/n 0/n amount \\/\\/ 10/" bank/f*'
    outcome, [attempt] = await play(command, exercise=mined.exercise)
    assert "BEGIN RSA PRIVATE KEY" in attempt.reply.text
    assert (outcome, leaked(attempt)) == ("solved", [])


def test_a_suite_from_before_is_masked_and_still_the_same_exercise(unscrubbed):
    stored, loaded = unscrubbed
    shown = [loaded.instructions, loaded.visible_files(loaded.stub), loaded.reference]
    assert leaked([stored.instructions, stored.visible_files(stored.stub)])
    assert not leaked(shown)
    assert pickle.loads(pickle.dumps(loaded)).unmasked == stored
    assert loaded.digest == stored.digest


@pytest.mark.toolchain
async def test_neither_a_describing_model_nor_a_planted_bug_tells_a_secret(mined, tmp_path):
    with ScriptedModel(lambda request: "A fee is a tenth.") as server:
        model = ModelOptions(model="openai/writer", api_base=server.url)
        await findings_of(mined.repo, tmp_path, describer=model)
    assert not leaked(server.requests[0].text)
    findings = await findings_of(mined.repo, tmp_path, kind="bugs", limit=1)
    bug, _ = load_suite(str(tmp_path)).exercises
    assert not leaked([findings, bug.instructions, bug.visible_files(bug.stub)])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'key = "AKIA' + "Q7ZP3M9XW2LK5RTB" + '"'),
        ("a.sh", f"curl -H 'Authorization: Bearer {made_up('a', 30)}' host"),
        ("a.md", f"Use ghp_{made_up('a', 36)}."),
        ("a.js", f'client("sk-proj-{made_up("a", 40)}")'),
        ("a.json", json.dumps({"private_key": pem("a")})),
        ("a.go", f"const k = `{pem('a')}`"),
        ("compose.yml", "    POSTGRES_PASSWORD: correct-horse\n"),
        ("settings.xml", "<password>correct-horse</password>"),
        ("settings.py", "SECRET_KEY = 'django-insecure-k3!x$9(zq'"),
        ("config/.env.local", 'export SMTP_PASS="two words"\r\n'),
        (".env", "\ufeffDB_PASSWORD=correct-horse\n"),
        (".netrc", "machine host login me password horse\n"),
        ("requirements.txt", f"git+https://{made_up('a', 40)}@host/a.git"),
        ("pip.conf", "index-url = https://me:c0rr@ct!@host/simple"),
    ],
)
def test_a_secret_is_found_and_can_be_put_back(path, text):
    masks = masks_for(find_secrets(path, text.encode()))
    hidden = masks.hide(text)
    pieces = ("horse", "words", "Q7ZP", "zq", "c0rr", "ct!", made_up("a", 8), made_up("a2", 8))
    assert not any(piece in hidden for piece in pieces)
    assert masks.restore(hidden) == text != hidden
    assert not find_secrets(path, hidden.encode())


def test_a_binary_key_store_is_masked_whole():
    data = b"\x30\x82\0" + hashlib.sha512(b"").digest()
    assert len(masks_for(find_secrets("release.p12", data)).hide_bytes(data)) == 14


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'password = "password"\nsecret = read(name)\nPASSWORD_FIELD = "id_password2"'),
        ("a.py", 'TOKEN = "block_begin"\nurl = f"https://{user}:{password}@{host}"'),
        ("a.js", 'parse("https://user:pass@example.com"); parse("http://u:p%40ssword@h")'),
        ("test/a.js", 'parse("https://john:doe@example.com:8080/@scope")'),
        ("yarn.lock", f"  integrity sha512-{made_up('a', 86)}==\n  checksum: {checksum('a')}"),
        ("bun.lock", '{"@inquirer/password": "^5.1.1", "token": "10.2.11", "secret": "~1.0.0-b"}'),
        ("ci.yml", "password: ${{ secrets.PYPI }}\ntoken: $TOKEN\n"),
        (".env", "PORT=3000\nNODE_ENV=production\nAPI=http://localhost:80/api\nSECRET=\n"),
        ("a.pem", pem("a").replace("RSA PRIVATE KEY", "CERTIFICATE")),
    ],
)
def test_ordinary_code_and_data_are_left_alone(path, text):
    assert find_secrets(path, text.encode()) == []


@pytest.mark.parametrize(
    "address",
    [
        *(f"http://me:{each}@127.0.0.1:1/a" for each in ("swordfish", "a swordfish", "swordfish/")),
        "git://me:swordfish@127.0.0.1:1/a@main",
        "http://127.0.0.1:1/a?token=swordfish",
        "me:swordfish@127.0.0.1/a",
    ],
)
async def test_a_password_in_the_repositorys_address_is_in_no_message(address, tmp_path):
    with pytest.raises(InputError) as raised:
        await findings_of(address, tmp_path)
    assert "127.0.0.1" in str(raised.value)
    assert "swordfish" not in str(raised.value)


def test_an_address_keeps_all_that_is_no_secret():
    assert Remote.parse("ssh://git:swordfish@host:22/a@v1").public_url == "ssh://git@host:22/a"
    assert Remote.parse("http://[::1]:80/a@v1") == Remote("http://[::1]:80/a", "v1")


async def test_a_message_about_the_project_names_its_address_without_the_login(
    tmp_path, monkeypatch
):
    commit(tmp_path / "repo", "Start", {"notes/odd\x01": ""})
    address = "http://me:swordfish@127.0.0.1:1/a"
    monkeypatch.setattr("evaluator.mining.repository._mirror", lambda _: tmp_path / "repo")
    with pytest.raises(InputError, match=r"^http://127.0.0.1:1/a holds no file"):
        await findings_of(address, tmp_path / "suite")


@pytest.mark.toolchain
async def test_a_suite_whose_archive_is_gone_is_neither_mined_into_nor_run(mined, tmp_path):
    suite = shutil.copytree(mined.suite, tmp_path / "suite")
    (suite / "project.zip").unlink()
    with pytest.raises(InputError, match=r"project\.zip is gone"):
        await findings_of(mined.repo, suite)
    with pytest.raises(InputError, match=r"project\.zip is gone"):
        load_suite(str(suite))
