"""`evaluator serve`."""

import sys
from pathlib import Path
from typing import Annotated

from evaluator.cli import flags
from evaluator.cli.flags import flag
from evaluator.cli.spec_flags import takes
from evaluator.spec.options import Choices, merge

_LISTEN = (
    "The default is 127.0.0.1:50051. Port 0 picks a free one. "
    "Any address but loopback needs EVALUATOR_TOKEN and TLS."
)


@takes("jobs", "sandbox")
def serve(
    *,
    listen: Annotated[str | None, flag("--listen", "HOST:PORT", _LISTEN)] = None,
    config: Annotated[
        Path | None, flag("--config", "FILE", "Lists the models and suites that callers may use.")
    ] = None,
    tls_cert: Annotated[Path | None, flag("--tls-cert", "FILE", "A PEM certificate.")] = None,
    tls_key: Annotated[Path | None, flag("--tls-key", "FILE", "Its private key.")] = None,
    behind_proxy: Annotated[
        bool, flag("--behind-proxy", None, "Do without TLS, since a proxy in front has it.")
    ] = False,
    metrics: Annotated[
        str | None, flag("--metrics", "HOST:PORT", "Serve Prometheus metrics at /metrics.")
    ] = None,
    choices: Choices,
    ray: flags.Ray = None,
    no_sandbox: flags.NoSandbox = False,
) -> None:
    """Start the gRPC service. It goes on with the runs that an earlier one left."""
    from evaluator.cli.connection import sandbox_choice
    from evaluator.config import Config, load_config
    from evaluator.runs.execution import GRACE_SECONDS
    from evaluator.service import daemon
    from evaluator.service.access import permissive
    from evaluator.service.listener import listen_config
    from evaluator.service.server import ServerOptions

    rules = Config() if config is None else load_config(config)
    given = {"listen": listen, "tls_cert": tls_cert, "tls_key": tls_key, "metrics": metrics}
    chosen = {name: value for name, value in given.items() if value is not None}
    behind_proxy |= rules.server.behind_proxy
    server = rules.server.model_copy(update={**chosen, "behind_proxy": behind_proxy})
    listener = listen_config(server, from_file=config is not None)
    if listener.own_user and not listener.tls:
        rules = permissive(commands=no_sandbox, landlock_uploads=False)
    settings = merge(rules.given, choices)
    options = ServerOptions(
        jobs=settings.get("jobs"),
        sandbox=sandbox_choice(settings.get("sandbox"), no_sandbox),
        ray=ray,
        config=rules,
        adopts_runs=True,
        grace=GRACE_SECONDS,
    )
    if (address := server.metrics) is not None:
        print(
            f"Metrics are at http://{daemon.serve_metrics(str(address))}/metrics", file=sys.stderr
        )
    daemon.serve(listener, options, lambda address: print(f"Listening on {address}", flush=True))
