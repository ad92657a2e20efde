"""Runs inside the sandbox: check_syntax.py FILE"""

import sys
from pathlib import Path

sys.tracebacklimit = 0
compile(Path(sys.argv[1]).read_bytes(), sys.argv[1], "exec")
