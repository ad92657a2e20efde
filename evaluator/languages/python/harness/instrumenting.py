"""Compiles a hidden test so that the harness sees the values that it compares."""

from __future__ import annotations

import ast
import marshal

GUARD_MODULE = "_evaluator_guard"
"""Where a project's tests get the names that begin with `@`."""
_COMPARISONS = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def for_exercise(path: str, source: bytes, for_pytest: bool) -> bytes:
    """Marshalled code. Every comparison is shown."""
    tree = ast.parse(source, path)
    if b"abs(" in source:
        tree = _ShowDifferences().visit(tree)
    if for_pytest:
        _rewrite_asserts(tree, source, path)
    return _compiled(_ShowOperands().visit(tree), path)


def for_project(path: str, source: bytes) -> bytes:
    """Marshalled code, as pytest would compile it but for `watch_tests`."""
    tree = ast.parse(source, path)
    for function in _outer_functions(tree):
        for node in _own_nodes(function):
            if isinstance(node, ast.Assert):
                _ShowDifferences().visit(node)
    _rewrite_asserts(tree, source, path)
    return _compiled(watch_tests(tree), path)


def watch_tests(tree: ast.Module) -> ast.Module:
    """Only assertions are shown, and none in a nested function, which a test may hand to a
    compiler or to another process. Each test also says when it has reached its end."""
    for function in _outer_functions(tree):
        for node in _own_nodes(function):
            if isinstance(node, ast.Assert):
                node.test = _ShowOperands().visit(_ShowDifferences().visit(node.test))
            elif isinstance(node, ast.Assign) and _name(node.targets[0]).startswith("@py_assert"):
                node.value = _ShowOperands().visit(node.value)
            elif isinstance(node, ast.Call):
                _show_arguments(node)
        if function.name.startswith("test"):
            _add_witness(function)
    free = (n for n, node in enumerate(tree.body) if not _must_be_first(node))
    first = next(free, len(tree.body))
    [imports] = ast.parse(f"from {GUARD_MODULE} import operands, operate, witness").body
    for alias in imports.names:  # type: ignore[attr-defined]
        alias.asname = f"@{alias.name}"
    tree.body.insert(first, imports)
    return tree


def _outer_functions(tree: ast.Module) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    """Methods too."""
    nodes = [*tree.body]
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            nodes += node.body
    return [node for node in nodes if isinstance(node, _FUNCTIONS)]


def _rewrite_asserts(tree: ast.Module, source: bytes, path: str) -> None:
    from _pytest.assertion.rewrite import rewrite_asserts

    rewrite_asserts(tree, source, path)


def _compiled(tree: ast.Module, path: str) -> bytes:
    return marshal.dumps(compile(tree, path, "exec", dont_inherit=True, optimize=0))


def _own_nodes(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[ast.AST]:
    nodes: list[ast.AST] = [*function.body]
    for node in nodes:
        if not isinstance(node, (*_FUNCTIONS, ast.Lambda, ast.ClassDef)):
            nodes += ast.iter_child_nodes(node)
    return nodes


def _add_witness(test: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    start = 0 if ast.get_docstring(test) is None else 1
    place = test.body[min(start, len(test.body) - 1)]
    body = test.body[start:] or [ast.copy_location(ast.Pass(), place)]
    name = ast.copy_location(ast.Name("@witness", ast.Load()), place)
    test.body[start:] = [ast.copy_location(ast.With([ast.withitem(name)], body), place)]


def _must_be_first(node: ast.stmt) -> bool:
    if isinstance(node, ast.ImportFrom):
        return node.module == "__future__"
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")


class _ShowDifferences(ast.NodeTransformer):
    """`abs(actual - expected)`, before pytest takes it apart."""

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        inner = node.args[0] if len(node.args) == 1 else None
        is_difference = isinstance(inner, ast.BinOp) and isinstance(inner.op, ast.Sub)
        if isinstance(inner, ast.BinOp) and is_difference and _name(node.func) in ("abs", "fabs"):
            # pytest would explain a call of ours, but passes over a subscript.
            difference = _operate(inner, inner.left, inner.op, inner.right)
            node.args = [_first(ast.copy_location(ast.List([difference], ast.Load()), inner))]
        return node


class _ShowOperands(ast.NodeTransformer):
    """`@operate` and `@operands` are in `guard.py`. No source can spell those names."""

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        return _shown_comparison(node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        _show_arguments(node)
        return node


def _shown_comparison(node: ast.Compare) -> ast.expr:
    if len(node.ops) == 1 and isinstance(node.ops[0], _COMPARISONS):
        return _operate(node, node.left, node.ops[0], node.comparators[0])
    if any(isinstance(operator, _COMPARISONS) for operator in node.ops):
        node.left, *node.comparators = (
            _first(_operands(each, False, each)) for each in (node.left, *node.comparators)
        )
    return node


def _show_arguments(node: ast.Call) -> None:
    if isinstance(node.func, ast.Attribute) and node.func.attr.startswith("assert"):
        operands = _operands(node, "Almost" in node.func.attr, *node.args)
        node.args = [ast.copy_location(ast.Starred(operands, ast.Load()), node)]


def _operate(place: ast.expr, left: ast.expr, operator: ast.AST, right: ast.expr) -> ast.expr:
    name = ast.copy_location(ast.Constant(type(operator).__name__), place)
    return _call(place, "@operate", left, name, right)


def _first(sequence: ast.expr) -> ast.expr:
    zero = ast.copy_location(ast.Constant(0), sequence)
    return ast.copy_location(ast.Subscript(sequence, zero, ast.Load()), sequence)


def _operands(place: ast.expr, nearly: bool, *operands: ast.expr) -> ast.expr:
    return _call(place, "@operands", ast.copy_location(ast.Constant(nearly), place), *operands)


def _call(place: ast.expr, function: str, *arguments: ast.expr) -> ast.expr:
    name = ast.copy_location(ast.Name(function, ast.Load()), place)
    return ast.copy_location(ast.Call(name, list(arguments), []), place)
