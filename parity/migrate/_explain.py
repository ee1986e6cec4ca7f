"""Find out why a cell of a user's call differs from R's, and confirm it in a clean R."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import StrEnum
from functools import partial
from itertools import chain, tee
from typing import Any, NamedTuple

import pandas as pd

from parity._evidence.meta_data import TIGHT
from parity._rsession.expressions import Call, Code, unquoted
from parity._rsession.packages import nearest_recorded
from parity._rsession.session import Reply, Session, value_of
from parity._rsession.values import to_python
from parity.migrate._scatter import within_scatter
from parity.migrate._steps import Step
from parity.migrate._trace import contract_of
from parity.validation._internal import (
    ABSENT,
    OUTCOME,
    ROUNDED_BY_R,
    Answer,
    Case,
    Cell,
    Contract,
    DifferenceKind,
    KnownDifference,
    OracleR,
    Ruler,
    Scalar,
    Verdict,
    ask,
    compare,
    consult,
    contracts_of,
    judge_release,
    map_arguments,
    our_answer,
    r_answer,
    register,
    script_of,
)

# With a moderator such as the year, R's own rounding can keep it from the suite's threshold for convergence.
_THRESHOLDS = (TIGHT["threshold"], 1e-12, 1e-10, 1e-8)
_OF_SOLVER = re.compile(r"^opt|^algorithm|(?<!ev)tol|^threshold|^max(it|fun|eval)$|^(iter|eval)\.max")


class Cause(StrEnum):
    """What became of a cell, from the most benign to the gravest."""

    MATCH = "match"
    ROUNDING = "R's rounding"
    SOLVER = "R's solver tolerance"
    SCATTER = "R's floating-point error"
    DEFECT = "known R defect"
    IMPRECISION = "known R imprecision"
    INVALID_INPUT = "invalid input"
    UNDETERMINED = "not determined by the data"
    INHERITED = "following from an earlier difference"
    CHANGE = "change between versions"
    MISMATCH = "mismatch"


_JUDGED_DOWNSTREAM = (Cause.MATCH, Cause.ROUNDING, Cause.SOLVER, Cause.MISMATCH)
_OF_RANDOM_EFFECTS = ("sigma2", "tau2", "rho", "gamma2", "phi", "G", "H")
_MOST_GROWTH = 10
"""How many times as large as an earlier result's a difference may be, and be put down to it."""
_BY_KIND = {
    DifferenceKind.DEFECT: Cause.DEFECT,
    DifferenceKind.IMPRECISION: Cause.IMPRECISION,
    DifferenceKind.INVALID_INPUT: Cause.INVALID_INPUT,
    DifferenceKind.VERSION_CHANGE: Cause.CHANGE,
}


def gravest(findings: Sequence[Cause]) -> Cause:
    return max(findings, key=list(Cause).index, default=Cause.MATCH)


class CheckedCell(NamedTuple):
    """`cell.reference` is what the script got in R. `proved` replaces it where the two differ."""

    cell: Cell
    finding: Cause
    proved: Scalar = ABSENT


def _at_first_sight(ruler: Ruler, cell: Cell) -> CheckedCell:
    if cell.verdict is Verdict.MISMATCH:
        return CheckedCell(cell, Cause.MISMATCH)
    rounded = cell.reason == ROUNDED_BY_R and not _holds(ruler, cell, cell.reference, unrounded=True)
    return CheckedCell(cell, Cause.ROUNDING if rounded else Cause.MATCH)


def _holds(ruler: Ruler, cell: Cell, value: Scalar, *, unrounded: bool = False) -> bool:
    return ruler.measure(cell.path, cell.ours, value, unrounded=unrounded).verdict is Verdict.MATCH


def _is_whole(answer: Answer, like: Answer) -> bool:
    """Where a further fit does not converge, such as that behind R², R gives no number and no error."""
    numbers = (path for path, value in like.cells.items() if isinstance(value, float))
    return all(answer.cells.get(path) is not None for path in numbers)


def _with_threshold(script: str, threshold: float) -> str:
    return script.replace(f"threshold = {_THRESHOLDS[0]}", f"threshold = {threshold}")


def _with_usual_solver(call: Any) -> Any:
    """Without the script's choice of a solver or of its tolerance, so that the suite's tightening holds."""
    if not isinstance(call, Call | Code):
        return call
    plain = map_arguments(call, _with_usual_solver)
    if isinstance(call, Code):
        return plain
    if isinstance(control := plain.kwargs.get("control"), Mapping):
        plain = plain.replacing(control={k: v for k, v in control.items() if not _OF_SOLVER.search(k)})
    return replace(plain, retraced=call.retraced)


class _Converging:
    """A session that gives R's solver the tightest threshold at which it converges."""

    def __init__(self, session: Session) -> None:
        self._session, self.versions = session, session.versions

    def ask(self, source: str, keep: Sequence[str] = (), drop: Sequence[str] = ()) -> Reply:
        for script in dict.fromkeys(_with_threshold(source, threshold) for threshold in _THRESHOLDS):
            if "error" not in (reply := self._session.ask(script, keep, drop)):
                break
        return reply


def has_mismatch(cells: Sequence[CheckedCell]) -> bool:
    return any(checked.finding is Cause.MISMATCH for checked in cells)


def _unexplained(cells: Sequence[CheckedCell]) -> list[Cell]:
    return [checked.cell for checked in cells if checked.finding is Cause.MISMATCH]


def _put_down(
    cells: Sequence[CheckedCell], paths: set[str], cause: Cause, *entries: str
) -> list[CheckedCell]:
    """With this cause for the cells at `paths`, which the test then holds to our own values."""
    return [
        CheckedCell(c.cell._replace(entries=entries), cause, c.cell.ours) if c.cell.path in paths else c
        for c in cells
    ]


def undetermined(cells: Sequence[CheckedCell]) -> list[CheckedCell]:
    """Variance components that differ in a multilevel fit whose likelihood, and all else, is R's."""
    paths = {cell.path for cell in _unexplained(cells)}
    likelihoods = [checked.finding for checked in cells if checked.cell.path.startswith("fit.stats[ll")]
    is_as_likely = bool(likelihoods) and gravest(likelihoods) in (Cause.MATCH, Cause.SOLVER)
    is_ridge = is_as_likely and all(path.partition("[")[0] in _OF_RANDOM_EFFECTS for path in paths)
    return _put_down(cells, paths if is_ridge else set(), Cause.UNDETERMINED)


def _gap(cell: Cell) -> float:
    """A difference between numbers: relative, but absolute below 1."""
    if not (isinstance(cell.ours, float | int) and isinstance(cell.reference, float | int)):
        return math.nan
    return abs(cell.ours - cell.reference) / max(abs(cell.ours), abs(cell.reference), 1)


def inheriting(
    cells: Sequence[CheckedCell], earlier: Sequence[CheckedCell], picked: Collection[str] = ()
) -> list[CheckedCell]:
    """Where a call was given a result that differs from R's for a known cause, its own cannot be R's.

    `earlier` are the cells of such results. R's solver is no such cause, since tightening it judges both.
    A component that was `picked` for it counts even if it matches, as it does so within its own tolerance.
    """
    causes = (
        checked
        for checked in earlier
        if checked.finding not in _JUDGED_DOWNSTREAM
        or (checked.finding is Cause.MATCH and checked.cell.path.partition("[")[0] in picked)
    )
    widest = max((gap for checked in causes if (gap := _gap(checked.cell)) > 0), default=0)
    paths = {cell.path for cell in _unexplained(cells) if _gap(cell) <= _MOST_GROWTH * widest}
    return _put_down(cells, paths, Cause.INHERITED)


class Explainer:
    """`clean_r()` gives a session in which no script has run. It is called only if a cell differs.

    `versions` are those of the packages that the script ran on.
    """

    def __init__(self, clean_r: Callable[[], Session], versions: Mapping[str, str]) -> None:
        self._clean_r = clean_r
        held_to = nearest_recorded(versions)
        self._entries = [entry for entry in register.load().differences if entry.holds_in(held_to)]
        self._replies: dict[str, Reply] = {}

    def _ask(self, contract: Contract, case: Case, threshold: float = _THRESHOLDS[0]) -> Reply:
        script = _with_threshold(script_of(case), threshold)
        if script not in self._replies:
            self._replies[script] = ask(self._clean_r(), script, contract)
        return self._replies[script]

    def check(self, contract: Contract, case: Case, ours: Answer, theirs: Answer) -> list[CheckedCell]:
        ruler = Ruler(contract, case.call)
        cells = [_at_first_sight(ruler, cell) for cell in compare(ruler, ours, theirs)]
        if has_mismatch(cells) and (tightened := self._tightened(contract, case, ruler, theirs)):
            theirs = tightened
            for index, (cell, finding, _) in enumerate(cells):
                precise = tightened.cells.get(cell.path, ABSENT)
                if finding is Cause.MISMATCH and _holds(ruler, cell, precise):
                    cells[index] = CheckedCell(cell, Cause.SOLVER, precise)
        entries = [entry for entry in self._entries if contract.function in entry.functions]
        if has_mismatch(cells) and entries:
            r = OracleR(case, {}, _Converging(self._clean_r()))
            judged = {
                cell.path: cell for cell in judge_release(contract, case.call, ours, theirs, entries, r)
            }
            for index, (cell, finding, _) in enumerate(cells):
                if finding is Cause.MISMATCH and (again := judged.get(cell.path)) and again.entries:
                    cause = _BY_KIND[again.kind or DifferenceKind.VERSION_CHANGE]
                    cells[index] = CheckedCell(cell._replace(entries=again.entries), cause, cell.ours)
        in_r = partial(self._precise, contract, theirs=theirs)
        cells = _put_down(cells, within_scatter(_unexplained(cells), case, theirs, in_r), Cause.SCATTER)
        for entry in entries:  # An oracle that runs in R has R's floating-point error too.
            oracle = partial(self._oracle, contract, entry)
            if (
                has_mismatch(cells)
                and entry.kind is not DifferenceKind.VERSION_CHANGE
                and (right := oracle(case))
            ):
                paths = within_scatter(_unexplained(cells), case, right, oracle)
                cells = _put_down(cells, paths, _BY_KIND[entry.kind], entry.id)
        cells = undetermined(cells) if contract.function == "metafor::rma.mv" else cells
        return cells[:1] if cells[0].finding is Cause.MISMATCH else cells

    def _oracle(self, contract: Contract, entry: KnownDifference, case: Case) -> Answer | None:
        r = OracleR(case, {}, _Converging(self._clean_r()))
        with suppress(Exception):  # An oracle that fails explains nothing.
            if entry.applies(case.call, r):
                return Answer(consult(entry, contract, case.call, r)[0])
        return None

    def can_spare(self, step: Step, name: str) -> bool:
        """Whether an argument changes no number, or R makes the call without ever evaluating it."""
        if step.can_spare(name):
            return True
        if step.draws or step.traced.error:
            return False
        failing = (
            argument._replace(expression=Code("stop()"))
            if argument.name == name or argument.obstacle
            else argument
            for argument in step.arguments
        )
        probe = replace(step, arguments=list(failing), restates=None).case
        return "error" not in self._clean_r().ask(f"{script_of(replace(probe, tighten=False))}; NULL")

    def follow(self, case: Case) -> None:
        """Make a call that changes R's defaults in the clean R too."""
        self._clean_r().ask(f"{script_of(case)}; NULL")
        self._replies.clear()

    def restoring(self, case: Case) -> dict[str, Any]:
        """The arguments with which the twin gives the result of the script's own version of the package."""

        def r(expression: Any) -> Any:
            return OracleR(case, {}, _Converging(self._clean_r()))(expression)

        entries = (e for e in self._entries if e.arguments and case.call.function in e.functions)
        return {
            name: value for e in entries if e.applies(case.call, r) for name, value in e.arguments.items()
        }

    def depends_on_script(self, contract: Contract, case: Case, ours: Answer, theirs: Answer) -> bool:
        """Whether a clean R, given the arguments that we have, gives our result and not the script's."""
        clean = r_answer(contract, self._ask(contract, replace(case, tighten=False)))
        differs = any(
            cell.verdict is Verdict.MISMATCH for cell in compare(Ruler(contract, case.call), clean, theirs)
        )
        return differs and not has_mismatch(self.check(contract, case, ours, clean))

    def _tightened(self, contract: Contract, case: Case, ruler: Ruler, theirs: Answer) -> Answer | None:
        """R's answer at full precision, provided that the same call at R's defaults gives `theirs` again."""
        default = replace(case, tighten=False)
        if script_of(default) == script_of(case):
            return None
        again = r_answer(contract, self._ask(contract, default))
        if any(cell.verdict is Verdict.MISMATCH for cell in compare(ruler, again, theirs)):
            return None
        return self._precise(contract, case, theirs)

    def _precise(self, contract: Contract, case: Case, theirs: Answer) -> Answer | None:
        case = replace(case, call=_with_usual_solver(case.call))
        replies = (self._ask(contract, case, threshold) for threshold in _THRESHOLDS)
        answers, again = tee(r_answer(contract, reply) for reply in replies if "error" not in reply)
        return next(chain((answer for answer in answers if _is_whole(answer, theirs)), again), None)

    def in_r(self, function: str, seen: list[CheckedCell]) -> Callable[..., Any]:
        """A stand-in for a twin that returns R's value, and adds to `seen` where ours differs from it."""
        contract = contract_of(function)

        def stand_in(*args: Any, **kwargs: Any) -> Any:
            def convert(value: Any) -> Any:
                if isinstance(value, pd.DataFrame | pd.Series):
                    return value.reset_index(drop=True)
                is_bare = isinstance(value, str) and ("~" in value or value in kwargs.get("data", ()))
                return unquoted(value) if is_bare else value

            named = {name.replace("_", "."): convert(value) for name, value in kwargs.items()}
            case = Case(OUTCOME, Call(contract.function, tuple(map(convert, args)), named))
            reply = self._ask(contract, replace(case, tighten=False))
            cells = self.check(contract, case, our_answer(contract, case), r_answer(contract, reply))
            seen.extend(checked for checked in cells if checked.finding is not Cause.MATCH)
            return to_python(value_of(reply))

        return stand_in

    def stand_ins(self, package: str, seen: list[CheckedCell]) -> dict[str, Callable[..., Any]]:
        """By the twins' names."""
        contracts = contracts_of(package).values()
        return {c.name.replace(".", "_"): self.in_r(c.function, seen) for c in contracts}
