"""What base graphics adds to a twin's plot."""

from contextlib import suppress

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions.vectors import keywords
from parity.migrate._translate.table import OTHER_PLOT, Dots, NotNeededError, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node


def _looks(t: Translator, looks: Dots, known: tuple[str, ...]) -> str:
    """Those that Python has. No annotation is lost for the others."""
    if not t.script.has_plot:
        raise NotNeededError(OTHER_PLOT)
    found = {}
    for label, node in looks:
        with suppress(UnsupportedError):
            if label in known and (value := t.translate(node)).is_scalar:
                found[label] = value
    return keywords(**found)


def _place(t: Translator, axis: str, node: Node) -> Py:
    """One that depends on R's own layout, such as `par("usr")[1]`, is written as the number that it was."""
    try:
        return t.translate(node)
    except UnsupportedError:
        if len(t.script.annotations) != 1 or not (place := t.script.annotations[0].get(axis)):
            raise
        return t.constant([round(at, 3) for at in place] if len(place) > 1 else round(place[0], 3))


@translates("text")
def _text(t: Translator, x: Node, y: Node, labels: Node, looks: Dots) -> str:
    options = _looks(t, looks, ("pos", "font", "col"))
    return f"graphics.text({_place(t, 'x', x)}, {_place(t, 'y', y)}, {t.translate(labels)}{options})"


@translates("abline")
def _abline(
    t: Translator,
    a: Node | None = None,
    b: Node | None = None,
    h: Node | None = None,
    v: Node | None = None,
    *,
    looks: Dots,
) -> str:
    options = _looks(t, looks, ("lty", "col"))
    given: dict[str, Py | None] = {
        key: node and t.translate(node).simplest for key, node in {"a": a, "b": b, "h": h, "v": v}.items()
    }
    return f"graphics.abline({keywords(**given).removeprefix(', ')}{options})"
