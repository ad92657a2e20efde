"""Where a server listens, and what it asks of a connection."""

import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path

import grpc
from evaluator_client.connection import DEFAULT_ADDRESS, checked_token, is_loopback

from evaluator.config import ServerConfig
from evaluator.errors import InputError
from evaluator.service.peers import OwnUser

TOKEN_VARIABLE = "EVALUATOR_TOKEN"


@dataclass(frozen=True)
class ListenConfig:
    address: str
    token: str | None = field(default=None, repr=False)
    tls: grpc.ServerCredentials | None = None
    own_user: OwnUser | None = None
    """If set, the machine's other users are refused."""

    def bind(self, server: grpc.aio.Server) -> int:
        try:
            if self.tls:
                port = server.add_secure_port(self.address, self.tls)
            else:
                port = server.add_insecure_port(self.address)
        except RuntimeError:
            raise InputError(
                f"Cannot listen on {self.address}: it may be in use. Give another with --listen."
            ) from None
        if self.own_user:
            self.own_user.port = port
        return port


def listen_config(config: ServerConfig, from_file: bool = True) -> ListenConfig:
    """Refuses an address that others could reach without a token, or listen at in clear.

    With neither a token nor a config file, nothing says that other users are welcome.
    """
    address = DEFAULT_ADDRESS if config.listen is None else config.listen
    host, _ = host_and_port(address, "--listen")
    variable = config.token_env or TOKEN_VARIABLE
    try:
        token = checked_token(os.environ.get(variable))
    except ValueError as error:
        raise InputError(f"{variable}: {error}") from None
    if not token and (config.token_env or config.behind_proxy or not is_loopback(address)):
        raise InputError(
            f"A server that others can reach needs a token. Set {variable} to a secret, "
            "such as the output of `openssl rand -hex 32`."
        )
    tls = _credentials(config.tls_cert, config.tls_key)
    if not (tls or config.behind_proxy or is_loopback(address)):
        raise InputError(
            f"{host} is not a loopback address, so it needs TLS. Give --tls-cert and --tls-key, "
            "or --behind-proxy if a proxy in front does the TLS."
        )
    return ListenConfig(address, token, tls, None if token or from_file else OwnUser(host))


def host_and_port(address: str, option: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise InputError(f"{option} must be HOST:PORT, such as 127.0.0.1:50051, not {address!r}.")
    return host, int(port)


def _credentials(cert: Path | None, key: Path | None) -> grpc.ServerCredentials | None:
    if not (cert or key):
        return None
    if not (cert and key):
        raise InputError("TLS needs both --tls-cert and --tls-key.")
    try:
        pair = key.read_bytes(), cert.read_bytes()
        # gRPC would say no more of a wrong pair than that it cannot bind.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except ssl.SSLError:
        raise InputError(
            f"{cert} and {key} are not a certificate and its key. Give both as PEM, "
            "the key without a passphrase."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return grpc.ssl_server_credentials([pair])
