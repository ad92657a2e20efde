"""Runs inside the sandbox: rewrite_tests.py OUTPUT. Compiles the test files as pytest would."""

import ast
import hashlib
import marshal
import sys
from contextlib import suppress
from pathlib import Path

from _pytest.assertion.rewrite import rewrite_asserts

compiled = {}
for path in Path().rglob("*.py"):
    with suppress(SyntaxError, ValueError):
        source = path.read_bytes()
        tree = ast.parse(source)
        rewrite_asserts(tree, source, str(path))
        code = compile(tree, str(path), "exec", dont_inherit=True)
        compiled[hashlib.sha256(source).digest()] = marshal.dumps(code)
Path(sys.argv[1]).write_bytes(marshal.dumps(compiled))
