"""R's conventions that every twin follows: lists and the names of arguments."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ParamSpec, TypeVar

from parity._core.frames import as_pandas
from parity._core.messages import Argument
from parity._core.output import for_stdout
from parity.errors import InputError, UnsupportedError

P = ParamSpec("P")
T = TypeVar("T")
Choice = TypeVar("Choice", bound=str)
_ONLY_SHOW = ("forest", "funnel", "summary", "as_data_frame", "modifyList")


class RList(Mapping[str, Any]):
    """An R list: components by key (`res["ci.lb"]`) or by attribute (`res.ci_lb`).

    `native` is the result that the components came from, for the twins that take this one as an argument.
    A component that is NULL in R is None. Subclasses override `__repr__` to print as R does.
    """

    __slots__ = ("_components", "native")
    _altered: tuple[str, ...] = ()
    """The computed components that `modifyList` has replaced."""

    def __init__(self, components: Mapping[str, Any], native: Any = None) -> None:
        self._components = components
        self.native = native

    def __getitem__(self, name: str) -> Any:
        return self._components[name]

    def __contains__(self, name: object) -> bool:
        return name in self._components

    def __iter__(self) -> Iterator[str]:
        return iter(self._components)

    def __len__(self) -> int:
        return len(self._components)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in self._components:
            return self[name]
        for component in self._components:
            if component.replace(".", "_") == name:
                return self[component]
        raise AttributeError(f"No component {name!r}; there are {', '.join(self)}.")

    def _edited(self, changes: dict[str, Any]) -> "RList":
        """A copy with these components in place of its own, for `modifyList`."""
        raise UnsupportedError("modifyList() supports only models, analyses and tables of metafor and meta.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(name.replace(".", "_") for name in self)]

    def __repr__(self) -> str:
        return "\n\n".join(f"${name}\n{value}" for name, value in self.items())

    __str__ = for_stdout


def twin(function: Callable[P, T]) -> Callable[P, T]:
    """Accept R's dotted and partly spelt argument names too, and refuse by name any that `function` lacks.

    A function with `**arguments` gets those, as R's `...` does. Polars and Arrow data arrive as pandas data.
    """
    parameters = inspect.signature(function).parameters
    kinds = [parameter.kind for parameter in parameters.values()]
    has_dots = inspect.Parameter.VAR_KEYWORD in kinds
    by_position = kinds.count(inspect.Parameter.POSITIONAL_OR_KEYWORD)
    # A plot lacks some of R's arguments whose names begin others: `col` must not be taken for `colout`.
    matches_partly = not has_dots and "ax" not in parameters
    takes_more = inspect.Parameter.VAR_POSITIONAL in kinds

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        if len(args) > by_position and not takes_more:
            raise UnsupportedError(
                f"{wrapper.__name__}() supports {by_position} arguments by position, and got {len(args)}; "
                "give the others by name."
            )
        if args and isinstance(args[0], RList) and args[0]._altered and wrapper.__name__ not in _ONLY_SHOW:
            raise UnsupportedError(
                f"{wrapper.__name__}() does not support a result whose `{args[0]._altered[0]}` was changed."
            )
        for name in [name for name in kwargs if name not in parameters]:
            spelt = name.replace(".", "_")
            if spelt not in parameters and matches_partly:
                begun = [each for each in parameters if each.startswith(spelt) and each not in kwargs]
                spelt = begun[0] if len(begun) == 1 else spelt
            if spelt not in parameters:
                if has_dots:
                    continue
                raise UnsupportedError(
                    f"{wrapper.__name__}() does not support ",
                    Argument(name),
                    f"; it takes {', '.join(parameters)}.",
                )
            if spelt in kwargs:
                raise InputError(Argument(name), f" and `{spelt}` are the same argument; give one.")
            kwargs[spelt] = kwargs.pop(name)
        call: Callable[..., T] = function
        return call(*map(as_pandas, args), **{name: as_pandas(value) for name, value in kwargs.items()})

    return wrapper


def match_arg(name: str, value: Choice, choices: Sequence[Choice]) -> Choice:
    """The choice that `value` is, or uniquely begins, as R's `match.arg` finds it."""
    found = [value] if value in choices else [choice for choice in choices if choice.startswith(str(value))]
    if len(found) != 1:
        raise InputError(Argument(name), f" must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return found[0]
