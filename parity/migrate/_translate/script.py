"""What the translations of a script's statements share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from parity._rsession.values import to_python
from parity.migrate._translate.expressions import Traits
from parity.r._internal import Node
from parity.validation._internal import Names

if TYPE_CHECKING:
    from parity.migrate._replay import Outcome


@dataclass
class UserFunction:
    """One of the script's own functions. It is translated at its first call, which shows the types."""

    syntax: Node
    lines: list[str] = field(default_factory=list)
    returns: Traits = field(default_factory=Traits)


class Captured:
    """R's values that the Python script loads from its data file."""

    def __init__(self) -> None:
        self.nodes: dict[str, Any] = {}
        self._names = Names()

    def keep(self, wish: str, node: Any) -> str:
        """The source that gives a value."""
        key = next((key for key, kept in self.nodes.items() if kept is node), None) or self._names.take(wish)
        self.nodes[key] = node
        return f"captured[{key!r}]"

    def __getitem__(self, key: str) -> Any:
        return to_python(self.nodes[key])


@dataclass
class ScriptState:
    """The script as a whole, and the statement of it that is being translated."""

    nodes: Sequence[Node] = ()
    """Every node of the script's syntax."""
    packages: Sequence[str] = ()
    """The twinned packages that it names."""
    functions: dict[str, UserFunction] = field(default_factory=dict)
    traits: dict[str, Traits] = field(default_factory=dict)
    """Those of its global variables, by their Python names."""
    figures: set[str] = field(default_factory=set)
    """Variables that hold a part of a plot that no twin draws."""
    written: dict[Path, str] = field(default_factory=dict)
    """For each file that R wrote, the source of the path that Python writes instead."""
    folder: Path = Path()
    """R's working directory."""
    attached: list[str] = field(default_factory=list)
    """The variables that hold the frames that it has attached, the latest first."""
    may_skip_branches: bool = False
    """Whether a branch that R did not take, and that has no translation, may become an error."""
    may_skip_assignments: bool = False
    """Whether an assignment within a block, that has no translation, may be left out if nothing needs it."""
    whole_files: set[str] = field(default_factory=set)
    """The files to which Python saves proved values in a form of its own, unlike R's."""
    has_plot: bool = False
    """Whether the current plot is one that Python draws."""
    annotations: Sequence[Mapping[str, Any]] = ()
    """What the statement added to a twin's plot in R."""
    calls: Sequence["Outcome"] = ()
    """The statement's calls to twins."""
    frozen: list[str] = field(default_factory=list)
    """The statement's arguments that have no translation, as R's source."""
    captured: Captured = field(default_factory=Captured)
    names: Names = field(default_factory=Names)
    target: str = ""
    """The variable that the statement assigns to, after which its helpers are named."""
    _variables: dict[str, str] = field(default_factory=dict)
    _helpers: dict[Node, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """The script's own variables get their names first."""
        for node in self.nodes:
            if node.is_operator("<-") and node.parts[0].kind == "name":
                self.variable(node.parts[0].value)
        self._words = {node.value for node in self.nodes if node.kind == "name"}
        self._words |= {key for node in self.nodes if node.is_call("function") for key in node.keys}

    def variable(self, name: str) -> str:
        """The Python name of one of R's."""
        if name not in self._variables:
            self._variables[name] = self.names.take(name)
        return self._variables[name]

    def spare(self, *wishes: str) -> str:
        """A name for the variable of a lambda or a comprehension, which hides none of the script's."""
        free = (wish for wish in wishes if wish not in self._words)
        return self.variable(next(free, None) or f"each {wishes[0]}")

    def helper(self, function: Node, wish: str) -> str:
        """The name for a function that has none in R. It is the same whenever that is met again."""
        if function not in self._helpers:
            name = self._helpers[function] = self.names.take(wish)
            self._variables[name] = name
        return self._helpers[function]

    def assignments(self, name: str) -> list[tuple[Node, Node]]:
        """The target and the value of each assignment to a variable, or to a part of it."""
        found = (node.parts for node in self.nodes if node.is_operator("<-") or node.is_operator("<<-"))
        return [(target, value) for target, value in found if root_of(target) == name]


def root_of(target: Node) -> str:
    """The variable that an assignment changes: `d` in `names(d)[1] <- "a"`."""
    while target.parts:
        target = target.parts[0]
    return str(target.value)
