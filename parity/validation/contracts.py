"""What is compared for each R function, and on which cases."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any

from parity._rsession.expressions import Call, Code, to_r
from parity.r import base
from parity.validation.errors import SuiteError
from parity.validation.tolerances import Tolerance

Rules = Mapping[str, Tolerance]

_EVIDENCE = "parity._evidence"


@dataclass(frozen=True)
class Case:
    """One R call. `seed` is set first on both sides; `tighten=False` leaves R's solver at its defaults."""

    name: str
    call: Call
    paper: str | None = None
    seed: int | Sequence[int] | None = None
    """For `set.seed`, or a whole `.Random.seed`."""
    tighten: bool = True

    @property
    def seeding(self) -> str:
        """The R source that sets the random stream."""
        if self.seed is None or isinstance(self.seed, int):
            return "" if self.seed is None else f"set.seed({self.seed}); "
        return f".Random.seed <<- as.integer({to_r(self.seed)}); "


@dataclass(frozen=True, eq=False)
class Contract:
    """How one R function and its twin are compared. Patterns match cell paths; only `*` is special."""

    function: str
    """`package::name`. The package `parity` holds native functions that are compared with R code."""
    cases: Callable[[], Iterable[Case]]
    components: tuple[str, ...] | None = None
    """The components of R's list to keep, where it also holds undocumented ones. The twin's are all kept."""
    excluded: Mapping[str, str] = field(default_factory=dict)
    """Patterns that are not compared, each with its reason."""
    tolerances: Rules | Callable[[Call], Rules] = field(default_factory=dict)
    """The first pattern that matches decides. Any other cell is closed form."""
    units: Mapping[str, int] = field(default_factory=dict)
    """The power of `scale` that a cell is measured in. Any other cell has no unit."""
    scale: Callable[[Call], float] | None = None
    """The size of the data, to which the tolerances' absolute floor is scaled."""
    text_numbers: tuple[str, ...] = ()
    """Cells in which R returns one or more numbers as text."""
    generic: str | None = None
    """For an S3 method, the generic that R and Python both call, such as `confint`."""
    tighten: Callable[[Call], Call | Code] | None = None
    """Rewrites the call so that R's solver runs to full precision."""
    retrace: Callable[[Call, Any], Call] | None = None
    """For a solver that has no full precision: given our result, the call on which R takes the same steps."""
    python: Callable[..., Any] | None = None
    """What to call in place of `parity.r.<package>.<name>`."""
    in_r: Callable[[Call], Call | Code] | None = None
    """What R evaluates in place of the call. A twin's must embed it whole: a migration passes a result."""
    by_formula: bool = False
    """For a native function: R has no counterpart, so its code states the method anew. Counted apart."""

    @property
    def package(self) -> str:
        return self.function.partition("::")[0]

    @property
    def name(self) -> str:
        return self.function.partition("::")[2]


@cache
def _modules() -> dict[str, list[str]]:
    """The modules of cases, by package. The engine finds them by their folders, and imports none by name."""
    found: dict[str, list[str]] = {}
    for path in sorted(Path(str(files(_EVIDENCE))).glob("*/cases/[!_]*.py")):
        package = path.parent.parent.name
        found.setdefault(package, []).append(f"{_EVIDENCE}.{package}.cases.{path.stem}")
    return found


def package_names() -> list[str]:
    """The packages that have cases."""
    return sorted(_modules(), key=str.casefold)


@cache
def contracts_of(package: str) -> dict[str, Contract]:
    """A package's contracts, by function. A module's `FURTHER_CASES` join those of the function they call."""
    found: dict[str, Contract] = {}
    further: defaultdict[str, list[Case]] = defaultdict(list)
    for module in _modules().get(package, []):
        declared = vars(import_module(module))
        for case in declared.get("FURTHER_CASES", ()):
            further[case.call.function].append(case)
        for contract in declared.get("CONTRACTS", ()):
            if contract.function in found or contract.package != package:
                raise SuiteError(f"{contract.function} is declared twice, or in the wrong module ({module}).")
            found[contract.function] = contract
    return found | {function: _with_cases(found[function], cases) for function, cases in further.items()}


def _with_cases(contract: Contract, further: Sequence[Case]) -> Contract:
    return replace(contract, cases=lambda: [*contract.cases(), *further])


def contract_for(expression: Any) -> Contract | None:
    """The contract of the function that an expression calls, if it has one."""
    if not isinstance(expression, Call):
        return None
    return contracts_of(expression.function.partition("::")[0]).get(expression.function)


def cases_of(contract: Contract) -> list[Case]:
    found = list(contract.cases())
    if len({case.name for case in found}) < len(found):
        raise SuiteError(f"Two cases of {contract.function} have the same name.")
    return found


def map_arguments(expression: Call | Code, convert: Callable[[Any], Any]) -> Any:
    if isinstance(expression, Code):
        return replace(expression, values=tuple(map(convert, expression.values)))
    kwargs = {name: convert(value) for name, value in expression.kwargs.items()}
    return Call(expression.function, tuple(map(convert, expression.args)), kwargs)


def for_r(expression: Any, *, tighten: bool = True) -> Any:
    """The expression as R evaluates it: generics by their bare names, solvers tightened."""
    if not isinstance(expression, Call | Code):
        return expression
    if tighten and isinstance(expression, Call):
        expression = expression.retraced or expression
    contract = contract_for(expression)
    rewritten = map_arguments(expression, lambda value: for_r(value, tighten=tighten))
    if contract is None:
        return rewritten
    if contract.generic and not contract.in_r:
        rewritten = replace(rewritten, function=contract.generic)
    if tighten and contract.tighten:
        rewritten = contract.tighten(rewritten)
    return tidied(contract, rewritten)


def tidied(contract: Contract, expression: Call | Code) -> Call | Code:
    """A call, or any R code that gives its result, passed through the contract's `in_r`."""
    if contract.in_r is None:
        return expression
    return contract.in_r(expression if isinstance(expression, Call) else Call("identity", (expression,)))


def script_of(case: Case, *, brief: bool = False) -> str:
    """The R source that a case runs."""
    return case.seeding + to_r(for_r(case.call, tighten=case.tighten), brief=brief)


def python_function(function: str) -> Callable[..., Any]:
    """The twin of `package::name`."""
    package, _, name = function.partition("::")
    contract = contracts_of(package).get(function)
    if contract and contract.python:
        return contract.python
    name = (contract and contract.generic) or name
    return getattr(import_module(f"parity.r.{package}"), name.replace(".", "_"))


def evaluate(expression: Any) -> Any:
    """The value of an expression in Python, by the twins."""
    if not isinstance(expression, Call | Code):
        return expression
    ready = map_arguments(expression, evaluate)
    if isinstance(ready, Call):
        return python_function(ready.function)(*ready.args, **ready.kwargs)
    if ready.python is None:
        raise TypeError(f"The R code `{ready.source}` has no Python counterpart.")
    return ready.python(*ready.values)


def set_seed(case: Case) -> None:
    if isinstance(case.seed, int):
        base.set_seed(case.seed)
    elif case.seed is not None:
        base.set_random_seed(case.seed)


def run_twin(case: Case) -> Any:
    set_seed(case)
    return evaluate(case.call)
