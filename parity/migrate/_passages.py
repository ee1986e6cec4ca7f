"""What became of each statement of a script, and which of them the Python script needs."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from parity.migrate._calls import Made
from parity.migrate._trace import Omission, Statement

_NAMED_GLOBAL = re.compile(r"(?<== )globals\(\)\['(\w+)'\]|'(\w+)' in globals\(\)")
"""How a function reads the global variable that it goes on to hide, and how `exists` asks for one."""


class Fate(StrEnum):
    TRANSLATED = "translated"
    CAPTURED = "captured"
    NOT_NEEDED = "not needed"
    LEFT_BEHIND = "left behind"


@dataclass
class Passage:
    """One statement of the R script, in Python."""

    statement: Statement
    fate: Fate = Fate.TRANSLATED
    reason: str = ""
    """Why it is not translated."""
    comments: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    bindings: dict[str, str] = field(default_factory=dict)
    """For each variable that it leaves at R's value, the line that does so."""
    computed: set[str] = field(default_factory=set)
    """Those of them that hold numbers which R worked out."""
    inputs: set[str] = field(default_factory=set)
    """The variables that R's statement uses, by their Python names."""
    changes: set[str] = field(default_factory=set)
    """Those that it changes."""
    calls: list[Made] = field(default_factory=list)
    frozen: list[str] = field(default_factory=list)
    """Arguments that stay at R's values, as R's source."""
    omissions: list[Omission] = field(default_factory=list)
    prints_a_table: bool = False
    """pandas would by default leave out rows and columns of it that R prints."""
    defines: str | None = None
    """The function that it defines."""

    @property
    def lines(self) -> list[str]:
        return [*self.code, *self.bindings.values()]

    @property
    def gives_results(self) -> bool:
        has_calls = any(made.outcome for made in self.calls)
        shows = self.statement.has_results or bool(self.statement.annotations)
        return bool(self.code) and (has_calls or shows or "base.set_" in self.code[-1])

    @property
    def loses_a_figure(self) -> bool:
        return self.statement.draws or (bool(self.statement.annotations) and self.fate is not Fate.TRANSLATED)

    def leave_out(self, reason: str) -> None:
        self.code, self.bindings, self.frozen = [], {}, []
        if self.fate is not Fate.LEFT_BEHIND:
            self.fate, self.reason = Fate.NOT_NEEDED, reason


def _root(target: ast.expr) -> ast.expr:
    return _root(target.value) if isinstance(target, ast.Subscript | ast.Attribute) else target


def variables_in(lines: Sequence[str]) -> tuple[set[str], set[str], set[str]]:
    """The global variables that code reads, those that it may change, and those that it surely replaces."""
    code = "\n".join(lines)
    tree = ast.parse(_NAMED_GLOBAL.sub("None", code))
    reads, changes, replaces = set(map("".join, _NAMED_GLOBAL.findall(code))), set[str](), set[str]()
    for statement in tree.body:
        nodes = list(ast.walk(statement))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        local = {node.arg for node in nodes if isinstance(node, ast.arg)}
        if isinstance(statement, ast.FunctionDef):
            local, stored = local | stored, {statement.name}
        else:
            parts = (
                _root(node)
                for node in nodes
                if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load)
            )
            stored |= {part.id for part in parts if isinstance(part, ast.Name)}
            loops = (node.target for node in nodes if isinstance(node, ast.comprehension))
            own = {name.id for target in loops for name in ast.walk(target) if isinstance(name, ast.Name)}
            local, stored = local | own, stored - own
        reads |= {name.id for name in names if isinstance(name.ctx, ast.Load)} - local - replaces
        changes |= stored
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            replaces.add(statement.targets[0].id)
    return reads, changes, replaces


class _Flow:
    """What each passage reads and changes. A call reads what its function does."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._variables = {name for passage in passages for name in passage.changes}
        self._functions: dict[str, set[str]] = {}
        for passage in passages:
            if passage.defines:
                self._functions.setdefault(passage.defines, set()).update(variables_in(passage.code)[0])

    def of(self, passage: Passage) -> tuple[set[str], set[str], set[str]]:
        reads, changes, replaces = variables_in(passage.lines)
        if passage.defines:
            return set(), {passage.defines}, set()
        while more := {name for f in reads & self._functions.keys() for name in self._functions[f]} - reads:
            reads |= more
        if "globals" in reads:  # It may use any variable, by a name that it computes.
            reads |= self._variables
        # A function that it calls may assign to global variables.
        return reads, changes | passage.changes if passage.fate is Fate.TRANSLATED else changes, replaces


def _needed_by(passages: Sequence[Passage], roots: Sequence[bool], flow: _Flow) -> list[set[str]]:
    """For each passage, the variables that it changes and that the roots after it need."""
    needed, found = set[str](), []
    for passage, is_root in zip(reversed(passages), reversed(roots), strict=True):
        reads, changes, replaces = flow.of(passage)
        found.append(changes & needed)
        if is_root or found[-1]:
            needed = (needed - replaces) | reads
    return found[::-1]


def _mark_frozen_results(passages: Sequence[Passage], flow: _Flow) -> None:
    """Data may be captured, for the statistics to go on from. A result that is captured is left behind."""
    feeds_calls = _needed_by(passages, [any(made.outcome for made in p.calls) for p in passages], flow)
    frozen: dict[str, int] = {}
    fits: set[str] = set()
    for passage, feeding in zip(passages, feeds_calls, strict=True):
        reads, changes, replaces = flow.of(passage)
        used = min((frozen[name] for name in reads & frozen.keys()), default=None)
        statement = passage.statement
        if (
            used
            and passage.fate is Fate.TRANSLATED
            and (statement.lost or (statement.results and not passage.calls))
        ):
            reason = f"It gives values that R computed at line {used}, and that Python has only as captured."
            passage.fate, passage.reason = Fate.LEFT_BEHIND, reason
            passage.omissions.append(Omission(statement.line, statement.first_line, reason))
        has_fit = any(made.outcome and made.outcome.traced.name != "escalc" for made in passage.calls)
        frozen = {name: line for name, line in frozen.items() if name not in replaces}
        results = passage.computed if has_fit or passage.inputs & fits else passage.computed - feeding
        frozen |= dict.fromkeys(results, passage.statement.line)
        if used and not passage.calls:
            frozen |= dict.fromkeys(changes, used)
        fits = fits | changes if has_fit or reads & fits else fits - replaces


def settle(passages: Sequence[Passage]) -> None:
    """Leave out what is captured and serves no result, and whatever then has nothing to stand on."""
    flow = _Flow(passages)
    _mark_frozen_results(passages, flow)
    absent: set[str] = set()
    for passage, needed in zip(
        passages, _needed_by(passages, [p.gives_results for p in passages], flow), strict=True
    ):
        reads, changes, replaces = flow.of(passage)
        unneeded = passage.bindings.keys() - needed
        passage.bindings = {name: line for name, line in passage.bindings.items() if name in needed}
        if passage.defines and not passage.code:
            passage.leave_out("No translated statement needs this function.")
        elif not passage.gives_results and not needed and (passage.fate is Fate.CAPTURED or reads & absent):
            passage.leave_out("No result depends on it.")
            unneeded = changes
        absent = (absent - replaces) | unneeded
