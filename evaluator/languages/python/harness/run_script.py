"""Runs inside the sandbox: a script, with `exit` but without the host's site-packages."""

import runpy
import site
import sys
from pathlib import Path

site.setquit()
site.setcopyright()
site.sethelper()
del sys.argv[0]
sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
runpy.run_path(sys.argv[0], run_name="__main__")
