import { readFileSync } from "node:fs";
import { type Client as Calls, createClient, type Interceptor } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { retry } from "./retry.js";
import { EvaluatorService, type WatchRunResponse } from "./v1/index.js";
import { watch, type WatchOptions } from "./watch.js";

export interface Options {
  /** The server's bearer token, if it has one. */
  token?: string | undefined;
  /** Turns TLS on, and trusts the authority in this PEM file. */
  caFile?: string | undefined;
}

/** A method for every RPC. A failed call throws a `ConnectError`. */
export type Client = Calls<typeof EvaluatorService> & {
  /** A run's events until it stops. After a lost connection no trial is lost or repeated. */
  watch(runId: string, options?: WatchOptions): AsyncGenerator<WatchRunResponse, void>;
  /** Ends the connection. Runs go on. */
  close(): void;
};

/** Takes HOST:PORT, or https://HOST:PORT for TLS with Node's own authorities. */
export function connect(address = "127.0.0.1:50051", { token, caFile }: Options = {}): Client {
  const host = address.replace(/^https:\/\//, "");
  const baseUrl = `${caFile || host !== address ? "https" : "http"}://${host}`;
  const sessionManager = new Http2SessionManager(
    baseUrl,
    { pingIntervalMs: 30_000, pingTimeoutMs: 20_000 },
    caFile ? { ca: readFileSync(caFile) } : {},
  );
  const interceptors = token ? [retry, bearer(token)] : [retry];
  const calls = createClient(
    EvaluatorService,
    createGrpcTransport({ baseUrl, sessionManager, interceptors }),
  );
  return {
    ...calls,
    watch: (runId, options) => watch(calls, runId, options),
    close: () => sessionManager.abort(),
  };
}

function bearer(token: string): Interceptor {
  return (next) => (request) => {
    request.header.set("authorization", `Bearer ${token}`);
    return next(request);
  };
}
