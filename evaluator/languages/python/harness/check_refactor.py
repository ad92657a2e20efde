"""Runs inside the sandbox: check_refactor.py FILE METHOD METHOD_NODES CLASS CLASS_NODES

Prints what is wrong with the function and with the class, as a JSON object. None of FILE is run.
"""

import ast
import json
import sys
import warnings
from pathlib import Path

TOLERANCE = 0.1


def size_fault(what: str, node: ast.AST, wanted: int) -> str:
    found = sum(1 for _ in ast.walk(node))
    if abs(found - wanted) <= TOLERANCE * wanted:
        return ""
    return f"{what} has {found} syntax nodes, and should have about {wanted}."


def main(path: str, method: str, method_nodes: str, owner: str, class_nodes: str) -> None:
    sys.tracebacklimit = 0
    warnings.simplefilter("ignore")
    tree = ast.parse(Path(path).read_bytes(), path)
    kinds = ast.FunctionDef | ast.AsyncFunctionDef
    functions = [node for node in tree.body if isinstance(node, kinds) and node.name == method]
    classes = [n for n in ast.walk(tree) if isinstance(n, ast.ClassDef) and n.name == owner]
    faults = {
        # Of two functions with one name, callers get the last.
        "function": size_fault(f"The function {method}", functions[-1], int(method_nodes))
        if functions
        else f"There is no top-level function {method}.",
        "class": size_fault(f"The class {owner}", classes[0], int(class_nodes) - int(method_nodes))
        if classes
        else f"There is no class {owner}.",
    }
    print(json.dumps(faults))


main(*sys.argv[1:])
