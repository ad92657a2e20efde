import { setTimeout as sleep } from "node:timers/promises";
import { Code, ConnectError, type Interceptor } from "@connectrpc/connect";

// CreateRun is not among them, since it is safe to repeat only if it has a request id.
const SAFE_TO_REPEAT = new Set([
  ...["GetRun", "ListRuns", "CancelRun", "ListTrials", "GetTrial", "CompareRuns"],
  ...["ListSuites", "ListExercises", "GetExercise", "ApplyEdit", "GradeReply"],
]);
const TRIES = 5;
// Connect's code for a broken connection depends on the byte at which it broke.
const BROKEN = [Code.Aborted, Code.Canceled, Code.Internal, Code.InvalidArgument, Code.Unknown];

/** Whether the server was away or busy, so that the same call may succeed later. */
export function isTransient(error: unknown): boolean {
  if (!(error instanceof ConnectError)) {
    return false;
  }
  const fromServer = error.metadata.has("grpc-status");
  const refused = error.code === Code.Unavailable || error.code === Code.ResourceExhausted;
  return refused || (!fromServer && BROKEN.includes(error.code));
}

export const retry: Interceptor = (next) => async (request) => {
  for (let tried = 1; ; tried++) {
    try {
      return await next(request);
    } catch (error) {
      const again = SAFE_TO_REPEAT.has(request.method.name) && isTransient(error);
      if (!again || tried === TRIES || request.signal.aborted) {
        throw error;
      }
    }
    await sleep(Math.random() * 100 * 2 ** tried);
  }
};
