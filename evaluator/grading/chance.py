"""How often a reference must pass before we believe that it always does."""

import re
from itertools import chain

from evaluator.exercise import Exercise

MOST_RUNS, _LEAST_RUNS = 24, 3
_SECONDS = 8
_DRAWS = re.compile(
    rb"\b(u?random|rand|Random\w*|\w+Random|secrets|uuid|mt_rand|random_int|shuffle|getpid)\b[.(:]"
    rb"|\b(from|import) (random|secrets|uuid)\b|random_device|thread_rng|RandomState"
    rb"|\b(time|time_ns|now|Now|nanoTime|currentTimeMillis|microtime|monotonic|perf_counter)\("
)
# These runtimes go through a hash table in another order in each process.
_TABLES = re.compile(
    rb"\b(\w++)(?: *:?= *(?:make\()?| +)map\["
    rb"|\b(\w++)(?:: &?(?:mut )?Hash(?:Map|Set)<| = (?:Hash(?:Map|Set)::|(?:Map|Set)\.of\())"
)
_WALKED = re.compile(
    rb"\b(?:range +|in &?(?:mut )?)(?:\w+\.)*(\w+) *\{|: (\w+)\)"
    rb"|\b(\w++)\s*\.(?:(?:into_)?(?:iter|keys|values)|drain|keySet|entrySet|stream|forEach)\("
)


def runs_to_trust(exercise: Exercise, seconds: float) -> int:
    """Once, unless the code shows a source of chance. `seconds` is what one run takes."""
    solution = [text.encode(errors="replace") for text in (exercise.reference or {}).values()]
    draws = any(map(_DRAWS.search, chain(solution, exercise.tests.values())))
    if not (draws or any(map(_walks_a_hash_table, solution))):
        return 1
    return max(_LEAST_RUNS, min(MOST_RUNS, int(_SECONDS / max(seconds, 0.01))))


def _walks_a_hash_table(code: bytes) -> bool:
    tables, walked = ({m[m.lastindex or 0] for m in p.finditer(code)} for p in (_TABLES, _WALKED))
    return bool(tables & walked)
