"""The ways of base R and of plyr to extend and summarize data frames."""

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions.frames import as_frame, frame_of
from parity.migrate._translate.functions.repetition import aggregation
from parity.migrate._translate.table import Dots, NotNeededError, arguments_of, call_of, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node, parse


def _sorted(frame: Py, keys: list[str]) -> str:
    """R sorts text in its own order."""
    has_text = any(frame.to(f"{frame}[{key!r}]").is_text for key in keys)
    return f"{frame}.sort_values({keys}, kind='stable'{', key=base.factor' * has_text}, ignore_index=True)"


def _terms(node: Node) -> list[Node]:
    if node.is_operator("+") or node.is_call("cbind"):
        return [term for part in node.parts for term in _terms(part)]
    return [node]


def _in_formula(t: Translator, formula: Node, data: Py | None) -> tuple[Py, list[str], list[str]]:
    """The rows in which nothing is missing, and the names of the groups and of the values."""
    left, right = map(_terms, formula.parts)
    if data is not None and left == [Node("name", ".")]:
        left = [Node("name", name) for name in data.value if Node("name", name) not in right]
    names = [term.value if term.kind == "name" else str(term) for term in (*right, *left)]
    if data is not None and all(name in data.value for name in names):
        frame = f"{data}[{names}]"
    else:
        within = t if data is None else t.within(data)
        frame = frame_of(within, list(zip(names, (*right, *left), strict=True)), "").source
    return t.py(f"{frame}.dropna()"), names[: len(right)], names[len(right) :]


def _in_groups(t: Translator, x: Py, by: Node) -> tuple[Py, list[str], list[str]]:
    frame = as_frame(x) if x.is_table or x.is_matrix else t.py(f"{x.series}.to_frame('x')")
    if by.is_call("list"):
        groups = {k or f"Group.{j}": t.translate(g) for j, (k, g) in enumerate(arguments_of(by), start=1)}
    else:
        groups = {name: t.py(f"{table}[{name!r}]") for table in [t.translate(by)] for name in table.value}
    entries = ", ".join(f"{name!r}: {group.beside(frame)}" for name, group in groups.items())
    return t.py(f"{frame}.assign(**{{{entries}}})"), list(groups), list(frame.value)


@translates("aggregate")
def _aggregate(t: Translator, arguments: Dots, *, FUN: Node | None = None, data: Node | None = None) -> str:
    """The last of the groups changes slowest."""
    nodes = [node for label, node in arguments if label in ("", "x", "by", "formula")]
    dots = [(label, node) for label, node in arguments if label not in ("", "x", "by", "formula")]
    *given, function = [*nodes[:1], *filter(None, (data, *nodes[1:], FUN))]
    if formula := next((node for node in given if node.is_operator("~")), None):
        frame, keys, values = _in_formula(
            t, formula, next((t.translate(x) for x in given if x is not formula), None)
        )
    else:
        frame, keys, values = _in_groups(t, t.translate(given[0]), given[1])
    grouped = f"{frame}.groupby({keys}, observed=True, as_index=False)"
    samples = t.py(f"[values for _, values in {grouped}[{values[0]!r}]]")
    return _sorted(t.py(f"{grouped}[{values}].agg({aggregation(t, samples, function, dots)})"), keys[::-1])


@translates("transform")
def _transform(t: Translator, x: Py, columns: Dots) -> Py:
    """Unlike `mutate`, it computes every column from the old ones."""
    values = (f"{name!r}: {t.within(x).translate(node).simplest.beside(x)}" for name, node in columns)
    return x.like(f"{x}.assign(**{{{', '.join(values)}}})")


def _whole_column(step: Node) -> tuple[str, Node]:
    """An assignment to a column, or to the rows of it where a condition holds, as its name and new values."""
    target, value = step.parts if step.is_operator("<-") else (step, step)
    if target.value == "[" and len(target.parts) == 2 and target.parts[0].kind == "name":
        column, rows = target.parts
        return column.value, Node("call", "replace", (column, rows, value))
    if target.kind != "name" or target is step:
        raise UnsupportedError("`within` has a translation only for assignments to columns")
    return target.value, value


@translates("within")
def _within(t: Translator, data: Node, expr: Node) -> Py:
    """R appends the new columns in reverse."""
    steps = [_whole_column(x) for x in (expr.parts if expr.is_call("{") else (expr,)) if x.kind != "comment"]
    changed, old = t.translate(call_of("mutate", [("", data), *steps])), t.translate(data)
    new = [name for name in dict(steps) if name not in old.value and name in changed.value]
    return changed.like(f"{changed}[[*{old}, *{new[::-1]}]]") if len(new) > 1 else changed


@translates("stack")
def _stack(t: Translator, x: Py) -> str:
    long = f"{x}.melt(var_name='ind', value_name='values')[['values', 'ind']]"
    return f"{long}.astype({{'ind': pd.CategoricalDtype({list(x.value)})}})"


@translates("rowsum")
def _sums_by_group(t: Translator, x: Py, group: Py) -> Py:
    table = x if x.is_table else t.py(f"{x.series}.to_frame(0)")
    sums = f"{table}.groupby({group.factor.array}, observed=True).agg(lambda x: x.sum(skipna=False))"
    return t.py(sums, is_matrix=not x.is_frame)


@translates("ddply")
def _ddply(t: Translator, data: Py, variables: Node, fun: Node, dots: Dots) -> Py:
    """plyr's split, apply and combine, as dplyr's. Its groups are in the order of base R."""
    is_quoted = variables.is_call(".") or variables.is_operator("~")
    names = (
        [x.value for x in variables.walk() if x.kind == "name"]
        if is_quoted
        else t.translate(variables).listed.value
    )
    if fun.is_call("numcolwise"):
        columns = parse("where(is.numeric)")
        fun, dots = (
            Node("name", "summarise"),
            [("", call_of("across", [("", columns), ("", fun.parts[0]), *dots]))],
        )
    verb = str(fun).removeprefix("plyr::").replace("transform", "mutate")
    if verb not in ("summarise", "summarize", "mutate"):
        verb, dots = "group_modify", [("", fun), *dots]
    groups = t.knowing({"the groups": t.py(data.source, groups=tuple(names))})
    return t.py(_sorted(groups.translate(call_of(verb, [("", Node("name", "the groups")), *dots])), names))


@translates("attach")
def _attach(t: Translator, what: Py, *, warn_conflicts: bool = True) -> str:
    """R attaches a copy, which later changes to the frame do not reach."""
    if not what.is_frame or t.outermost:
        raise NotNeededError("It sets R up.")
    variable = t.script.names.take("attached")
    t.hoist(variable, [f"{variable} = {what}.copy()"])
    t.script.attached.insert(0, variable)
    return variable
