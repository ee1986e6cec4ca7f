"""Change the loaded statistics in memory. No file is ever written."""

import ast
import builtins
import gc
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from importlib import import_module
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any

from . import probe
from .mutants import ROOT, Mutant, follow

REACHED: set[str] = set()
"""The `path:line:column` of each statement and branch of the statistics that has run."""

CodeKey = tuple[str, int, int]

_ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)


def _call(function: str, argument: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(function, ast.Load()), [argument], [])


def _branches(node: Any) -> list[ast.expr]:
    """The parts of an expression that need not run when it does."""
    match node:
        case ast.IfExp():
            return [node.body, node.orelse]
        case ast.BoolOp():
            return node.values[1:]
        case ast.Lambda():
            return [node.body]
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
            return [node.elt]
        case ast.DictComp():
            return [node.value]
    return []


def _place(path: str, node: Any) -> str:
    return f"{path}:{node.lineno}:{node.col_offset}"


class _Instrument(ast.NodeTransformer):
    """Makes each statement and branch note that it ran, and each `return` show its value to the probe."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._branches: set[ast.expr] = set()

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            return None  # Nothing may come before it, so `_load` passes it as a flag.
        self._branches.update(_branches(node))
        self.generic_visit(node)
        if not (isinstance(node, ast.stmt) or node in self._branches):
            return node
        mark = _call("_reached_", ast.Constant(_place(self._path, node)))
        if isinstance(node, ast.expr):
            return ast.BoolOp(ast.Or(), [mark, node])
        if isinstance(node, ast.Return) and node.value:
            node.value = _call("_returned_", node.value)
        return [ast.copy_location(ast.Expr(mark), node), node]


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _keyed(code: CodeType) -> Iterator[tuple[CodeKey, CodeType]]:
    seen: Counter[tuple[str, int]] = Counter()
    for inner in _nested(code):
        place = (inner.co_qualname, inner.co_firstlineno)
        seen[place] += 1
        yield (*place, seen[place]), inner


def _module(path: str) -> Any:
    return import_module(path.removesuffix(".py").removesuffix("/__init__").replace("/", "."))


def _is_constant(nodes: list[Any]) -> bool:
    """Whether the last of the nodes is part of a constant of the module."""
    return not any(isinstance(node, ast.FunctionDef | ast.Lambda) for node in nodes)


def _dependents(module: ast.Module, changed: ast.stmt) -> list[ast.stmt]:
    """The module's assignments that must run again, at import, once a statement of it has changed."""
    names, found = {_defined(changed)}, list[ast.stmt]()
    for statement in module.body:
        used = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        if isinstance(statement, _ASSIGNMENTS) and names & used:
            names.add(_defined(statement))
            found.append(statement)
    return found


def _defined(statement: ast.stmt) -> str:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return statement.name
    return next(node.id for node in ast.walk(statement) if isinstance(node, ast.Name))


def _defaults_of(nodes: list[Any]) -> Any:
    """The outermost function, if the last of the nodes is one of its default values."""
    index = next(i for i, node in enumerate(nodes) if isinstance(node, ast.FunctionDef | ast.Lambda))
    return nodes[index] if isinstance(nodes[index + 1], ast.arguments) else None


def _assign_again(statements: list[ast.stmt], namespace: dict[str, Any]) -> None:
    """Run a module's assignments, and pass their values on to the modules that imported them."""
    old = {name: namespace[name] for name in map(_defined, statements)}
    exec(ast.unparse(ast.Module(statements, [])), namespace)
    for module in [each for key, each in sys.modules.items() if key.startswith(("parity", "tests"))]:
        for name in old.keys() & vars(module).keys():
            if vars(module)[name] is old[name]:
                setattr(module, name, namespace[name])


class Statistics:
    """The loaded statistics, instrumented."""

    def __init__(self, sources: dict[str, str]) -> None:
        vars(builtins).update(_reached_=REACHED.add, _returned_=probe.returned)
        self._trees = {path: ast.parse(source) for path, source in sources.items()}
        self._uses: dict[str, set[str]] = defaultdict(set)
        self._functions: dict[tuple[str, CodeKey], list[FunctionType]] = {}
        for path in sources:
            _module(path)
        by_code = defaultdict(list)
        for item in gc.get_objects():
            if type(item) is FunctionType:
                by_code[item.__code__.co_filename, item.__code__].append(item)
        for path, source in sources.items():
            for key, code in _keyed(compile(source, ROOT / path, "exec")):
                self._functions[path, key] = by_code[str(ROOT / path), code]
            self._note_uses(path, self._trees[path], "")
            self._load(path, ast.parse(source).body)

    def _note_uses(self, path: str, node: Any, place: str) -> None:
        if isinstance(node, ast.Name | ast.Attribute):
            self._uses[node.id if isinstance(node, ast.Name) else node.attr].add(place)
        if isinstance(node, ast.stmt):
            place = _place(path, node.body[-1] if isinstance(node, ast.FunctionDef) else node)
        for child in ast.iter_child_nodes(node):
            self._note_uses(path, child, _place(path, child) if child in _branches(node) else place)

    def _load(self, path: str, statements: list[ast.stmt]) -> None:
        tree = ast.fix_missing_locations(_Instrument(path).visit(ast.Module(statements, [])))
        lazy = getattr(vars(_module(path)).get("annotations"), "compiler_flag", 0)
        for key, code in _keyed(compile(tree, ROOT / path, "exec", flags=lazy)):
            for function in self._functions.get((path, key), []):
                function.__code__ = code

    def places_of(self, mutant: Mutant) -> set[str]:
        """A check can only notice the mutant if it reaches one of these."""
        nodes = follow(self._trees[mutant.path], mutant.route)
        at_import = set[str]().union(*(self._uses[_defined(each)] for each in _dependents(*nodes[:2])))
        if _is_constant(nodes):
            return at_import
        holders = [
            node
            for parent, node in pairwise(nodes)
            if isinstance(node, ast.stmt) or node in _branches(parent)
        ]
        function = _defaults_of(nodes)
        if function is not None:
            holders = function.body if isinstance(function, ast.FunctionDef) else [function.body]
        places = {_place(mutant.path, node) for node in (holders if function else holders[-1:])}
        return places | at_import

    def mutate(self, mutant: Mutant) -> None:
        """There is no way back, so call this in a forked process."""
        nodes = follow(self._trees[mutant.path], mutant.route)
        field, index = mutant.route[-1]
        if index is None:
            setattr(nodes[-2], field, mutant.replacement)
        else:
            getattr(nodes[-2], field)[index] = mutant.replacement
        namespace = vars(_module(mutant.path))
        if not _is_constant(nodes):
            if definition := _defaults_of(nodes):
                self._set_defaults(mutant.path, definition, namespace)
            else:
                self._load(mutant.path, [nodes[1]])
        _assign_again(_dependents(*nodes[:2]), namespace)

    def _set_defaults(self, path: str, definition: Any, namespace: dict[str, Any]) -> None:
        for argument in ast.walk(definition.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        model = eval(f"lambda {ast.unparse(definition.args)}: None", namespace)
        line = min(node.lineno for node in [definition, *getattr(definition, "decorator_list", [])])
        for (place, key), functions in self._functions.items():
            for function in functions if (place, key[1]) == (path, line) else []:
                function.__defaults__, function.__kwdefaults__ = model.__defaults__, model.__kwdefaults__
