"""Compare a twin's cells with R's, and hold each difference against the register."""

import io
import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, NamedTuple

from parity._rsession.expressions import Call
from parity._rsession.session import Reply
from parity._rsession.values import decode
from parity.errors import (
    ConvergenceWarning,
    DegenerateDataWarning,
    InputError,
    RDefectWarning,
    UnsupportedError,
)
from parity.validation.cells import Cells, Scalar, first_match, flatten, lookup, with_numbers_read, without
from parity.validation.contracts import Case, Contract, run_twin
from parity.validation.implementations import Adapter, twin_of
from parity.validation.register import DifferenceKind, KnownDifference
from parity.validation.tolerances import CLOSED_FORM, EXACT
from parity.validation.verdicts import ABSENT, Cell, Verdict

OUTCOME = "(outcome)"
ANSWERS = "answers"
UNSUPPORTED = "does not support it"
REFUSES = "refuses"
"""What an oracle returns where the right answer is an error."""

_NO_NUMBER = (str, type(None))
_NO_QUANTITY = (*_NO_NUMBER, bool)

AskR = Callable[[Any], Any]


class Answer(NamedTuple):
    """One side's cells, with the message if it refused or crashed, and the argument that it refused."""

    cells: Cells
    message: str = ""
    argument: str | None = None
    defects: frozenset[str] = frozenset()
    """The entries of the register that it warned of."""


def _answered(contract: Contract, value: Any, *, from_r: bool) -> Answer:
    if isinstance(value, Mapping):  # An excluded component may be a matrix of studies × studies.
        value = {name: value[name] for name in value if name not in contract.excluded}
    cells = with_numbers_read(flatten(value), contract.text_numbers if from_r else ())
    return Answer({OUTCOME: ANSWERS, **without(cells, tuple(contract.excluded))})


@contextmanager
def _quietly() -> Iterator[set[str]]:
    """Silence what a twin tells its caller, and collect the defects that it names."""
    defects: set[str] = set()
    with warnings.catch_warnings(record=True) as caught, redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore", DegenerateDataWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("always", RDefectWarning)
        yield defects
    for each in caught:
        if isinstance(each.message, RDefectWarning):
            defects.add(each.message.entry)
        else:
            warnings.showwarning(each.message, each.category, each.filename, each.lineno)


def answer_of(contract: Contract, compute: Callable[[], Any]) -> Answer:
    """Only an `InputError` is a refusal. A crash matches nothing, and a lack of support is not compared."""
    try:
        with _quietly() as defects:
            answer = _answered(contract, compute(), from_r=False)
        return answer._replace(defects=frozenset(defects))
    except UnsupportedError as error:
        return Answer({OUTCOME: UNSUPPORTED}, str(error), error.argument)
    except InputError as error:
        return Answer({OUTCOME: REFUSES}, str(error), error.argument)
    except Exception as error:
        return Answer({OUTCOME: "crashes"}, f"{type(error).__name__}: {error}")


def our_answer(contract: Contract, case: Case, adapter: Adapter | None = None) -> Answer:
    """Python's answer to a case: an adapter's, and by default the twin's."""
    return answer_of(contract, lambda: (adapter or twin_of(contract)).run(case))


def retraced(contract: Contract, case: Case) -> Call | None:
    """The call on which R takes the steps that our solver takes, for a case that we answer."""
    with _quietly():
        return contract.retrace(case.call, run_twin(case)) if contract.retrace else None


def r_answer(contract: Contract, reply: Reply) -> Answer:
    if "error" in reply:
        return Answer({OUTCOME: REFUSES}, reply["error"])
    return _answered(contract, decode(reply["value"]), from_r=True)


class Ruler:
    """Measures the cells of one call by its contract's tolerances."""

    def __init__(self, contract: Contract, call: Call) -> None:
        rules = contract.tolerances
        self._rules = rules(call) if callable(rules) else rules
        self._patterns = tuple(self._rules)
        self._units = contract.units
        self._scale = 1.0
        with suppress(InputError, UnsupportedError):  # Data that are refused have no size.
            self._scale = contract.scale(call) if contract.scale else 1.0
        if not 0 < self._scale < math.inf:
            self._scale = 1.0

    def measure(self, path: str, ours: Scalar, reference: Scalar, *, unrounded: bool = False) -> Cell:
        if isinstance(reference, _NO_QUANTITY) or isinstance(ours, _NO_NUMBER) or math.isinf(reference):
            allowed, reason, same = 0.0, EXACT, ours == reference
        else:
            pattern = first_match(self._patterns, path)
            tolerance = CLOSED_FORM if pattern is None else self._rules[pattern]
            if unrounded:
                tolerance = tolerance.unrounded()
            scale = self._scale ** lookup(self._units, path, 0) if self._units else 1.0
            allowed, reason = tolerance.allowed(reference, scale), tolerance.reason
            same = abs(ours - reference) <= allowed
        return Cell(path, ours, reference, allowed, reason, Verdict.MATCH if same else Verdict.MISMATCH)


def unsupported(ours: Answer) -> list[Cell]:
    """The one cell of a call that the twin does not support; none for any other call."""
    if ours.cells[OUTCOME] != UNSUPPORTED:
        return []
    return [Cell(OUTCOME, UNSUPPORTED, ABSENT, 0.0, EXACT, Verdict.UNSUPPORTED, note=ours.message)]


def compare(ruler: Ruler, ours: Answer, theirs: Answer) -> list[Cell]:
    """Every cell of either side. Where we give no value, there is only the outcome to compare."""
    paths = {**theirs.cells, **ours.cells} if ours.cells[OUTCOME] == ANSWERS else [OUTCOME]
    cells = [ruler.measure(p, ours.cells.get(p, ABSENT), theirs.cells.get(p, ABSENT)) for p in paths]
    messages = [
        f"{side}: {answer.message}" for side, answer in (("ours", ours), ("R", theirs)) if answer.message
    ]
    cells[0] = cells[0]._replace(note="; ".join(messages))
    return cells


def consult(entry: KnownDifference, contract: Contract, call: Call, ask_r: AskR) -> tuple[Cells, bool]:
    """The cells that an entry's oracle holds to be right, and whether R had a hand in them."""
    asked = []

    def r(expression: Any) -> Any:
        asked.append(expression)
        return ask_r(expression)

    value = entry.right_answer(call, r)
    if isinstance(value, str) and value == REFUSES:
        return {OUTCOME: REFUSES}, False
    nulls = [name for name, part in value.items() if part is None] if isinstance(value, Mapping) else []
    return dict.fromkeys(nulls, ABSENT) | _answered(contract, value, from_r=True).cells, bool(asked)


def judge(
    contract: Contract,
    call: Call,
    ours: Answer,
    theirs: Answer,
    entries: Sequence[KnownDifference],
    ask_r: AskR,
) -> list[Cell]:
    """A cell that differs from R's is a known difference only if ours matches an applicable oracle."""
    if cells := unsupported(ours):
        return cells
    ruler = Ruler(contract, call)
    cells = compare(ruler, ours, theirs)
    differing = [index for index, cell in enumerate(cells) if cell.verdict is Verdict.MISMATCH]
    for entry in entries if differing else ():
        patterns = tuple(entry.cells)
        covered = [index for index in differing if first_match(patterns, cells[index].path)]
        try:
            if not covered or not entry.applies(call, ask_r):
                continue
            right, from_r = consult(entry, contract, call, ask_r)
        except Exception as error:
            failure = f"the oracle of {entry.id} failed: {type(error).__name__}: {error}"
            for index in covered:
                cells[index] = _noted(cells[index], failure)
            continue
        # An oracle that gives only some cells does not vouch for our lack of another.
        unnamed = ABSENT if right.keys() >= ours.cells.keys() else "nothing for this cell"
        for index in covered:
            cell = cells[index]
            value = right.get(cell.path, unnamed)
            if ruler.measure(cell.path, cell.ours, value, unrounded=not from_r).verdict is Verdict.MATCH:
                kind = max(cell.kind or entry.kind, entry.kind, key=list(DifferenceKind).index)
                cells[index] = cell._replace(
                    verdict=Verdict.KNOWN_DIFFERENCE, entries=(*cell.entries, entry.id), kind=kind
                )
            else:
                cells[index] = _noted(cell, f"the oracle of {entry.id} gives {value}")
    # If one side alone refuses and nothing explains it, that is the mismatch; the other cells add nothing.
    return cells[:1] if cells[0].verdict is Verdict.MISMATCH else cells


def _noted(cell: Cell, note: str) -> Cell:
    return cell._replace(note=f"{cell.note}; {note}" if cell.note else note)
