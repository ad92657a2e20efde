import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "@connectrpc/connect";
import { isTransient } from "./retry.js";
import type { EvaluatorService, WatchRunResponse } from "./v1/index.js";

export interface WatchOptions {
  /** Trials up to this cursor are not sent again. */
  cursor?: bigint;
  /** How long a lost connection is tried. The default is five minutes. */
  patienceMs?: number;
  signal?: AbortSignal;
}

const PAUSE_MS = 250;

export async function* watch(
  calls: Client<typeof EvaluatorService>,
  runId: string,
  { cursor = 0n, patienceMs = 300_000, signal }: WatchOptions = {},
): AsyncGenerator<WatchRunResponse, void> {
  let lostAt: number | undefined;
  for (;;) {
    // Leaving Connect's loop early does not end its call.
    const leaving = new AbortController();
    const options = { signal: signal ? AbortSignal.any([signal, leaving.signal]) : leaving.signal };
    try {
      for await (const event of calls.watchRun({ runId, cursor }, options)) {
        cursor = event.cursor;
        lostAt = undefined;
        yield event;
      }
      return;
    } catch (error) {
      lostAt ??= performance.now();
      if (signal?.aborted || !isTransient(error) || performance.now() - lostAt >= patienceMs) {
        throw error;
      }
    } finally {
      leaving.abort();
    }
    await sleep(PAUSE_MS);
  }
}
