"""Runs a script test, with `exit` but without the host's site-packages."""

import builtins
import re
import sys
from types import FunctionType, ModuleType
from typing import Any

from .failures import describe
from .session import Session


def main(plan: dict[str, Any]) -> int:
    session = Session(plan)
    script, mark = session.plan["tests"][0], session.plan["mark"]
    find_result = re.compile(session.plan["result"]).search

    def print_result(*values: object, **options: Any) -> None:
        """The result goes to the report, since a solution can rewrite what is printed."""
        if any(type(value) is str and mark in value for value in values):
            separator = options.get("sep")
            text = (" " if separator is None else separator).join(map(str, values))
            if find_result(text):
                session.check()
                session.record("", "result", text)
                values = (text.replace(mark, ""),)
        builtins.print(*values, **options)

    session.given["print"] = print_result
    session.begin(script, session.plan["answer"])
    module = ModuleType("__main__")
    module.__file__ = f"{session.folder}/{script}"
    sys.path[0] = module.__file__.rpartition("/")[0]
    _show_definitions(module)
    try:
        if script in session.plan["code"]:
            session.exec_module(module)
        else:
            __import__("runpy").run_path(module.__file__, run_name="__main__")
    except Exception as error:
        print(describe(error, session.folder), flush=True)
        return 1
    finally:
        session.check()
    return 0


def _show_definitions(script: ModuleType) -> None:
    """`pickle` and `unittest.main` look in `__main__` for the script's functions and classes.
    Its variables, such as its cases and its score, are not there for a solution to import."""

    def names() -> list[str]:
        return [n for n, v in vars(script).items() if isinstance(v, FunctionType | type)]

    def find(name: str) -> object:
        if name not in names():
            raise AttributeError(name)
        return getattr(script, name)

    vars(sys.modules["__main__"]).update(__getattr__=find, __dir__=names)
