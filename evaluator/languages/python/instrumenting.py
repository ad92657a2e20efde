"""Compiles a hidden test so that the harness sees the values that it compares."""

import ast
import marshal

from evaluator.runners.runner import CompileError

_COMPARISONS = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)


def compiled(path: str, source: bytes, for_pytest: bool = False) -> bytes:
    """Marshalled code: the sandbox runs this same interpreter."""
    try:
        tree = ast.parse(source, path)
        if b"abs(" in source:
            tree = _ShowDifferences().visit(tree)
        if for_pytest:
            from _pytest.assertion.rewrite import rewrite_asserts

            rewrite_asserts(tree, source, path)
        tree = _ShowOperands().visit(tree)
        return marshal.dumps(compile(tree, path, "exec", dont_inherit=True, optimize=0))
    except (SyntaxError, ValueError, RecursionError) as error:
        raise CompileError(f"{path}: {type(error).__name__}: {error}") from error


class _ShowDifferences(ast.NodeTransformer):
    """`abs(actual - expected)`, before pytest takes it apart."""

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Name("abs") | ast.Attribute(attr="fabs"), [ast.BinOp() as inner]):
                if isinstance(inner.op, ast.Sub):
                    # pytest would explain a call of ours, but passes over a subscript.
                    difference = _operate(inner, inner.left, inner.op, inner.right)
                    node.args = [
                        _first(ast.copy_location(ast.List([difference], ast.Load()), inner))
                    ]
        return node


class _ShowOperands(ast.NodeTransformer):
    """`@operate` and `@operands` are in `harness/session.py`. No source can spell those names."""

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if len(node.ops) == 1 and isinstance(node.ops[0], _COMPARISONS):
            return _operate(node, node.left, node.ops[0], node.comparators[0])
        if any(isinstance(operator, _COMPARISONS) for operator in node.ops):
            node.left, *node.comparators = (
                _first(_operands(each, False, each)) for each in (node.left, *node.comparators)
            )
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.func, ast.Attribute) and node.func.attr.startswith("assert"):
            operands = _operands(node, "Almost" in node.func.attr, *node.args)
            node.args = [ast.copy_location(ast.Starred(operands, ast.Load()), node)]
        return node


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
