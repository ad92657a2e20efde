"""Starts a real PostgreSQL or Redis, from conda-forge, inside each sandbox that runs a project."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from evaluator.errors import BrokenExerciseError, SetupError
from evaluator.exercise import ProjectSettings
from evaluator.toolchains import BuildEnvironment

_ONCE = 'mkdir "$HOME/.services" 2>/dev/null || exit 0'
_NEW_CLUSTER = """cd "$TMPDIR"
initdb -U postgres --auth=trust --encoding=UTF8 --locale=C.UTF-8 --wal-segsize=1 --no-sync pg
printf '%s\\n' "$1" | postgres --single -D pg postgres
tar -cf "$0/cluster.tar" pg"""
_START_POSTGRESQL = """tar -xf {cluster} -C "$HOME"
pg_ctl start --silent --wait -D "$HOME/pg" -l "$HOME/pg/log" -o "-h 127.0.0.1 -k '$TMPDIR' \
-c fsync=off -c shared_buffers=32MB" || {{ cat "$HOME/pg/log"; false; }}"""
_START_REDIS = """redis-server --bind 127.0.0.1 --save '' --daemonize yes --dir "$HOME" --pidfile ''
for _ in $(seq 600); do redis-cli ping >/dev/null 2>&1 && break; sleep 0.05; done
redis-cli ping >/dev/null"""


def _postgresql(environment: BuildEnvironment, env: Mapping[str, str]) -> str:
    """It asks for no password, and has the users and databases that the variables name."""
    environment.mount(path=(environment.packages("postgresql=17") / "bin",))
    environment.view = replace(environment.view, small_segments=True)
    url = "postgresql://postgres@127.0.0.1:5432/postgres"
    environment.mount(env={"PGHOST": "127.0.0.1", "PGUSER": "postgres", "DATABASE_URL": url})
    addresses = [urlsplit(value) for value in env.values() if value.startswith("postgres")]
    users = {env.get(name) for name in ("PGUSER", "POSTGRES_USER")}
    users |= {unquote(each.username or "") for each in addresses}
    names = {env.get(name) for name in ("PGDATABASE", "POSTGRES_DB")}
    names |= {unquote(each.path[1:]) for each in addresses if each.netloc}
    statements = "\n".join(
        statement.format('"' + name.replace('"', '""') + '"')
        for statement, wanted in (
            ("CREATE USER {} SUPERUSER", users),
            ("CREATE DATABASE {}", names),
        )
        for name in sorted(filter(None, wanted - {"postgres"}))
    )

    def make(folder: Path) -> None:
        with environment.build_sandbox(folder) as sandbox:
            if (done := sandbox.run("sh", "-ec", _NEW_CLUSTER, folder, statements)).code:
                raise BrokenExerciseError(f"PostgreSQL cannot be set up. {done.output}")

    folder = environment.build("postgresql", (_NEW_CLUSTER, statements), "a database", make)
    return _START_POSTGRESQL.format(cluster=shlex.quote(str(folder / "cluster.tar")))


def _redis(environment: BuildEnvironment, _: Mapping[str, str]) -> str:
    environment.mount(path=(environment.packages("redis-server=7") / "bin",))
    environment.mount(env={"REDIS_URL": "redis://127.0.0.1:6379/0"})
    return _START_REDIS


SERVICES: Mapping[str, Callable[[BuildEnvironment, Mapping[str, str]], str]] = {
    "postgresql": _postgresql,
    "redis": _redis,
}


def provide(environment: BuildEnvironment, settings: ProjectSettings) -> str:
    """A shell command that starts the services, if any, and ends once they answer."""
    if settings.services and environment.sandbox_name != "bubblewrap":
        # Elsewhere, the tests would reach whatever has these ports on this machine.
        raise SetupError(
            "`services` in suite.toml need the bubblewrap sandbox, which has a network of its own. "
            "`evaluator doctor` says how to get it."
        )
    lines = [SERVICES[name](environment, settings.env) for name in settings.services]
    return shlex.join(["sh", "-ec", "\n".join([_ONCE, *lines])]) if lines else ""
