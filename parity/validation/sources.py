"""R's replies to a case and to its oracles, from a live session or from a record."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from parity._rsession.expressions import InputQuery, to_r
from parity._rsession.packages import is_recorded, packages_in
from parity._rsession.session import Reply, value_of
from parity._rsession.values import to_python
from parity.validation.contracts import Case, Contract, contract_for, for_r
from parity.validation.errors import SuiteError
from parity.validation.recordings import digest


class LiveR(Protocol):
    """A session, or what the recorder puts in its place."""

    @property
    def versions(self) -> Mapping[str, str]: ...

    def ask(self, source: str, keep: Sequence[str] = (), drop: Sequence[str] = ()) -> Reply: ...


# With nearly collinear moderators, R's own rounding can keep Fisher scoring from the first of these.
_TIGHTEST, _TIGHT = "threshold = 1e-14", "threshold = 1e-10"


def ask(session: LiveR, script: str, contract: Contract | None) -> Reply:
    parts = () if contract is None else (contract.components or (), tuple(contract.excluded))
    reply = session.ask(script, *parts)
    if "error" in reply and _TIGHTEST in script:
        return session.ask(script.replace(_TIGHTEST, _TIGHT), *parts)
    return reply


def lacking(session: LiveR, script: str) -> list[str]:
    """The packages that a script needs and that R does not have at a recorded version."""
    return sorted(name for name in packages_in(script) if not is_recorded(name, session.versions.get(name)))


def _can_answer(session: LiveR, expression: Any, script: str) -> bool:
    if isinstance(expression, InputQuery):
        return packages_in(script) <= session.versions.keys()
    return not lacking(session, script)


class OracleR:
    """The `r` that oracles get. It asks live R where that has recorded versions, and else the record."""

    def __init__(self, case: Case, replies: dict[str, Reply], session: LiveR | None = None) -> None:
        self._seed = case.seeding
        self._session = session
        self._asked: set[str] = set()
        self.replies = replies

    def __call__(self, expression: Any) -> Any:
        script = self._seed + to_r(for_r(expression))
        key = digest(script)
        if self._session and key not in self._asked and _can_answer(self._session, expression, script):
            self.replies[key] = ask(self._session, script, contract_for(expression))
            self._asked.add(key)
        if key not in self.replies:
            raise SuiteError(f"R's reply to `{script[:200]}` is not recorded.")
        return to_python(value_of(self.replies[key]))
