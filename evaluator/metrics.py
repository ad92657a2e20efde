"""What `serve --metrics` shows. Counting is cheap, so it goes on whether or not anyone asks."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600, 1800)

GRADINGS = Counter("evaluator_gradings", "Verdicts given.", ["language", "verdict", "cached"])
GRADING_SECONDS = Histogram(
    "evaluator_grading_seconds", "From asking for a verdict to having it.", buckets=_SECONDS
)
TEST_RUNS_WAITING = Gauge("evaluator_test_runs_waiting", "Test runs that wait for a worker.")
CALL_SECONDS = Histogram(
    "evaluator_call_seconds", "gRPC calls that have ended.", ["method", "code"], buckets=_SECONDS
)
MODEL_CALLS_WAITING = Gauge("evaluator_model_calls_waiting", "Model calls that wait for a slot.")
MODEL_CALLS_IN_FLIGHT = Gauge("evaluator_model_calls_in_flight", "Replies that are awaited.")
MODEL_SECONDS = Histogram("evaluator_model_seconds", "A model's time to reply.", buckets=_SECONDS)
PROVIDER_FAULTS = Counter("evaluator_provider_faults", "Model calls that failed.", ["kind"])
TOKENS = Counter("evaluator_tokens", "Tokens that providers reported.", ["kind"])
COST = Counter("evaluator_cost_dollars", "The cost of replies, where it is known.")
