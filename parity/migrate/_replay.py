"""Run the steps of a migration, as the very source that the Python script will hold, and check each one."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain
from operator import getitem
from types import FunctionType, SimpleNamespace
from typing import Any

from parity._rsession.packages import TWINNED
from parity._rsession.values import to_python
from parity.errors import InputError, UnsupportedError
from parity.migrate._explain import Cause, CheckedCell, Explainer, gravest, has_mismatch, inheriting
from parity.migrate._functions import libraries
from parity.migrate._steps import Planner, Step
from parity.migrate._trace import Trace, TracedCall
from parity.r import base
from parity.r._internal import STREAM
from parity.validation._internal import (
    ABSENT,
    ANSWERS,
    OUTCOME,
    REFUSES,
    UNSUPPORTED,
    Answer,
    Cells,
    Ruler,
    Verdict,
    answer_of,
    r_answer,
)
from parity.validation.errors import SuiteError

_FAULT = "parity failed on this call. The fault is parity's and not your script's; please report it."
_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """What became of one call. It has a `step` if the Python script makes it."""

    traced: TracedCall
    step: Step | None = None
    cells: Sequence[CheckedCell] = ()
    obstacle: str | None = None
    """Why it did not carry over."""
    lacking: Sequence[tuple[str, ...]] = ()
    """Components that the script prints or saves, and that the twin's result lacks, as paths of names."""
    result: Any = None
    answer: Cells = field(default_factory=dict)
    """The result's own cells."""
    stream: list[int] = field(default_factory=list)
    """The twins' random stream after it."""
    arguments: Sequence[Any] = ()
    """For a plot, the values that it got: those by position, and then the others by their names."""

    fails_alike: bool = False
    """Whether R and the twin both refuse it. A script that catches the error then loses no result."""

    @property
    def lacking_in_r(self) -> str:
        """Those components, as R picks them."""
        whole = self.traced.target or f"{self.traced.name}()"
        return ", ".join("$".join([whole, *path]) for path in self.lacking)

    @property
    def finding(self) -> Cause:
        return gravest([checked.finding for checked in self.cells])


@dataclass
class _Shadow:
    """Results as they come out when a statistic gets R's values, and how those differed from ours."""

    values: dict[str, Any] = field(default_factory=dict)
    differences: dict[str, list[CheckedCell]] = field(default_factory=dict)


class Replay:
    def __init__(self, trace: Trace, explainer: Explainer) -> None:
        self._trace = trace
        self._explainer = explainer
        self.planner = Planner(trace)
        self._scope = libraries()
        self._shadow = _Shadow()
        self._cells: dict[int, list[CheckedCell]] = {}
        self._stream: list[int] | None = None
        """The twins' random stream, as the Python script has left it so far."""
        self._has_figure = False

    def outcomes(self, progress: Callable[[int, int], None]) -> Iterator[Outcome]:
        for call in self._trace.calls:
            try:
                yield self._carry(self.planner.step(call))
            except UnsupportedError as error:
                yield Outcome(call, obstacle=str(error))
            except SuiteError:
                raise
            except Exception:  # One call must not cost the user the others.
                _LOG.debug("Line %d", call.line, exc_info=True)
                yield Outcome(call, obstacle=_FAULT)
            progress(call.number, len(self._trace.calls))

    def _run(self, step: Step, scope: dict[str, Any]) -> Answer:
        def compute() -> Any:
            if step.state:
                base.set_random_seed(step.state)
            elif self._stream:
                STREAM.state = self._stream
            exec(step.source, scope)
            return None if step.draws else scope[step.variable]

        return answer_of(step.contract, compute)

    def _attempt(self, step: Step) -> tuple[Step, Answer]:
        for variable, source, node, _ in step.definitions:
            if variable not in self._scope:
                self._scope["captured"] = {variable: to_python(node)}
                exec(source, self._scope)
        ours = self._run(step, self._scope)
        if ours.cells[OUTCOME] != UNSUPPORTED and not (step.draws and ours.cells[OUTCOME] == REFUSES):
            return step, ours
        refused = (ours.argument or "").replace("_", ".")
        for name in (argument.name for argument in step.arguments):
            if name and name.replace("_", ".") == refused and self._explainer.can_spare(step, name):
                return self._attempt(step.without(name))
        raise UnsupportedError(ours.message)

    def _carry(self, step: Step) -> Outcome:
        if step.opens_figure:
            self._has_figure = False
        elif step.draws and not self._has_figure:
            raise UnsupportedError("It adds to a plot that did not carry over.")
        for argument in step.arguments:
            is_file = step.draws and argument.name in ("file", "filename")  # R's own figure stays as it is.
            if is_file or argument.name in step.traced.unevaluated:
                step = step.without(argument.name)
            elif argument.obstacle:
                if not self._explainer.can_spare(step, argument.name):
                    raise UnsupportedError(argument.obstacle)
                step = step.without(argument.name)
        step, ours = self._attempt(step.adding(self._explainer.restoring(step.case)))
        stream = STREAM.state
        call = step.traced
        if call.error and (step.draws or ours.cells[OUTCOME] != ANSWERS):
            is_refused = ours.cells[OUTCOME] == REFUSES
            return Outcome(call, obstacle=f"It fails in R: {call.error}", fails_alike=is_refused)
        if ours.cells[OUTCOME] == REFUSES:
            raise UnsupportedError(f"parity refuses it: {ours.message}")
        if ours.cells[OUTCOME] != ANSWERS:
            raise RuntimeError(ours.message)
        if step.contract.retrace:
            step = replace(step, retraced=step.contract.retrace(step.case.call, self._scope[step.variable]))
        cells = [] if step.draws else self._check(step, ours)
        earlier = (self._cells.get(source.number, ()) for source in self._trace.sources_of(call))
        picked = [about["component"] for about in call.arguments if "component" in about]
        cells = self._cells[call.number] = inheriting(cells, list(chain.from_iterable(earlier)), picked)
        if obstacle := self._unlike_calls(step, ours, gravest([checked.finding for checked in cells])):
            raise UnsupportedError(obstacle)
        if call.function == "meta::settings.meta":
            self._explainer.follow(step.case)
        self._has_figure |= step.draws
        self.planner.carried[call.number] = step
        paths = list(dict.fromkeys(map(tuple, call.printed)))
        lacking = [path for path in paths if not _has(self._scope[step.variable], path)]
        self._stream = stream
        in_order = sorted(step.arguments, key=lambda a: "" if a.positional else a.name.replace(".", "_"))
        arguments = [eval(argument.source, self._scope) for argument in in_order if step.draws]
        return Outcome(
            call, step, cells, None, lacking, self._scope[step.variable], ours.cells, stream, arguments
        )

    def _unlike_calls(self, step: Step, ours: Answer, finding: Cause) -> str | None:
        """Why the two sides did not make the same call, if they did not. Then they have not disagreed."""
        call = step.traced
        if finding not in (Cause.IMPRECISION, Cause.INVALID_INPUT, Cause.DEFECT, Cause.MISMATCH):
            return None
        if call.error and finding is Cause.MISMATCH:
            return f"It fails in R: {call.error}"
        if step.dropped and finding is Cause.MISMATCH:
            return f"The twin does not support {', '.join(step.dropped)}, and differs from R without."
        # An oracle runs in a clean R too, and so may have taken the script's setting for a defect.
        theirs = r_answer(step.contract, self._trace.replies[call.number])
        if self._explainer.depends_on_script(step.contract, step.case, ours, theirs):
            settings = " or ".join(call.settings) or "the locale, an option of R or an attribute of its data"
            return f"Its result depends on {settings}, which the twin does not follow."
        return None

    def _check(self, step: Step, ours: Answer) -> list[CheckedCell]:
        theirs = r_answer(step.contract, self._trace.replies[step.traced.number])
        cells = self._explainer.check(step.contract, step.case, ours, theirs)
        functions = [d.variable for d in step.definitions if d.node is None]
        inherited = [a.uses for a in step.arguments if a.uses in self._shadow.values]
        if not has_mismatch(cells) or not (functions or inherited):
            return cells
        seen = [checked for name in inherited if name for checked in self._shadow.differences[name]]
        modules = {name: SimpleNamespace(**self._explainer.stand_ins(name, seen)) for name in TWINNED}
        scope = self._scope | self._shadow.values
        scope |= {name: FunctionType(scope[name].__code__, self._scope | modules) for name in functions}
        shadow = self._run(step, scope)
        if shadow.cells[OUTCOME] != ANSWERS or not seen:
            return cells
        self._shadow.values[step.variable], self._shadow.differences[step.variable] = (
            scope[step.variable],
            seen,
        )
        return list(_traced_to_statistic(step, cells, shadow, seen))


def _has(result: Any, path: Sequence[str]) -> bool:
    try:
        reduce(getitem, path, result)
    except (LookupError, TypeError, InputError, UnsupportedError):
        return False
    return True


def _traced_to_statistic(
    step: Step, cells: Sequence[CheckedCell], shadow: Answer, seen: Sequence[CheckedCell]
) -> Iterator[CheckedCell]:
    """A cell that matches once the statistic has R's values differs for the reason that those values do."""
    ruler = Ruler(step.contract, step.case.call)
    finding = gravest([checked.finding for checked in seen])
    entries = tuple(sorted({entry for checked in seen for entry in checked.cell.entries}))
    note = "the statistic differs from R's on some resamples; given R's values for it, this cell matches"
    for checked in cells:
        cell = checked.cell
        again = ruler.measure(cell.path, shadow.cells.get(cell.path, ABSENT), cell.reference)
        if checked.finding is Cause.MISMATCH and again.verdict is Verdict.MATCH:
            checked = CheckedCell(cell._replace(entries=entries, note=note), finding, cell.ours)
        yield checked
