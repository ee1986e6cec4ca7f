"""The twins of R's data steps, which migrated scripts call. Each is written in R beside its Python."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.parity.native import Options, native_contract
from parity._evidence.rating_data import SMALL
from parity.r import base, dplyr, irr, tidyr

Steps = dict[str, Callable[[pd.DataFrame], Any]]

_DATA = pd.DataFrame(
    {
        "item": [3, 1, 10, 3, 1, 2, 10, 3],
        "rater": list("bbbaaBaB"),
        "score": [1.5, 0, 12.25, np.nan, 2, -3, 5, 2],
        "n": [7, 1200000, 3, 4, 5, 6, 7, 8],
    }
)
_DOSES = pd.DataFrame({"item": [2, 3, 3, 7], "n": [20, 30, 31, 70], "dose": [0.2, 0.3, 0.4, 0.7]})
_MANY = pd.DataFrame({"item": np.arange(130) * 7 % 11, "row": range(130)})
_WIDE = pd.DataFrame({"id": [2, 1], "x_a1": [1, np.nan], "y_a1": [3, np.nan], "x_b2": [5, 6], "y_b2": [7, 8]})
_SCORES = list(_WIDE.columns[1:])

_KAPPA2: Any = irr.kappa2  # It takes partly spelt names, which its signature does not show.


def _tabulated(use: Any, d: pd.DataFrame) -> pd.DataFrame:
    return base.as_data_frame_table(base.table(d.rater, d.score, useNA=use, dnn=["rater", "score"]))


_FACTORS: Steps = {
    "factor(rater, c('b', 'a'), c('x', 'x'))": lambda d: base.factor(d.rater, ["b", "a"], ["x", "x"]),
    "`levels<-`(factor(score), c(1:2, NA, 1:3))": lambda d: base.set_levels(d.score, [1, 2, None, 1, 2, 3]),
    "interaction(rater, item)": lambda d: base.interaction(d.rater, d["item"]),
    "interaction(rater, n > 5, drop = TRUE)": lambda d: base.interaction(d.rater, d.n > 5, drop=True),
    "cut(score, c(5, 0, 2))": lambda d: base.cut(d.score, [5, 0, 2]),
    "cut(score, c(0, 2), right = FALSE)": lambda d: base.cut(d.score, [0, 2], right=False),
    "cut(score, c(-Inf, 1.2341, 1.2342, Inf))": lambda d: base.cut(
        d.score, [-np.inf, 1.2341, 1.2342, np.inf]
    ),
    "cut(score, c(0, 1.234, Inf), include.lowest = TRUE)": lambda d: base.cut(
        d.score, [0, 1.234, np.inf], include_lowest=True
    ),
    "cut(score, c(0, 1, 2, 5), include.lowest = TRUE, right = FALSE)": lambda d: base.cut(
        d.score, [0, 1, 2, 5], include_lowest=True, right=False
    ),
    "cut(score, c(0, 2, 5), c('lo', 'hi'))": lambda d: base.cut(d.score, [0, 2, 5], ["lo", "hi"]),
    "as.data.frame(table(score, dnn = ''))": lambda d: base.as_data_frame_table(base.table(d.score, dnn="")),
    **{
        f"as.data.frame(table(rater, score, useNA = '{use}'))": partial(_tabulated, use)
        for use in ("no", "ifany", "always")
    },
}
_TEXTS: Steps = {
    "paste(rater, character(0), 1:2)": lambda d: base.paste(d.rater, [], [1, 2]),
    "as.character(as.matrix(d[c(1, 3)]))": lambda d: base.as_character(d[["item", "score"]]).to_numpy(),
    "as.matrix(d[1:3])": lambda d: base.as_matrix(d.iloc[:, :3]).to_numpy(),
    "sprintf('%3s: %6.1f%% of %d', rater, score, n)": lambda d: base.sprintf(
        "%3s: %6.1f%% of %d", d.rater, d.score, d.n
    ),
    "sprintf('%2$.2s %1$g', 0.5, 'abc')": lambda d: base.sprintf("%2$.2s %1$g", 0.5, "abc"),
    "format(score)": lambda d: base.format(d.score),
    "format(score, digits = 2, nsmall = 3, trim = TRUE)": lambda d: base.format(
        d.score, digits=2, nsmall=3, trim=True
    ),
    "format(score / 7e9)": lambda d: base.format(d.score / 7e9),
    "sapply(c(1e5, 1e4, 1e-4, 0.001, 0, 1 / 3), format)": lambda d: [
        base.format(x) for x in (1e5, 1e4, 1e-4, 0.001, 0.0, 1 / 3)
    ],
    "format(100000L)": lambda d: base.format(100000),
    "format(n, big.mark = ',')": lambda d: base.format(d.n, big_mark=","),
    "format(n, width = 11)": lambda d: base.format(d.n, width=11),
    "format(n, scientific = TRUE)": lambda d: base.format(d.n, scientific=True),
    "format(c('a', 'bcd'), trim = TRUE)": lambda d: base.format(["a", "bcd"], trim=True),
    "format(n > 5)": lambda d: base.format(d.n > 5),
    "make.unique(c('a', 'a', 'a.1', 'a', 'b'))": lambda d: base.make_unique(["a", "a", "a.1", "a", "b"]),
    "make.names(c('a b', 'a.b', '.1', 'if', 'a b'))": lambda d: base.make_names(
        ["a b", "a.b", ".1", "if", "a b"]
    ),
    "make.names(c('a b', 'a.b', 'c'), TRUE)": lambda d: base.make_names(["a b", "a.b", "c"], True),
    "round(score)": lambda d: base.round(d.score),
    "p.adjust(c(0.3, NA, 0.6, 0.01))": lambda d: base.p_adjust([0.3, np.nan, 0.6, 0.01]),
    "irr::kappa2(small[, 1:2], w = 'equal')$p.value": lambda d: _KAPPA2(SMALL[:, :2], w="equal").p_value,
}
_JOINS: Steps = {
    "merge(d, doses, 'item')": lambda d: base.merge(d, _DOSES, "item"),
    "merge(d, doses, 'item', all = TRUE)": lambda d: base.merge(d, _DOSES, "item", all=True),
    "merge(d, doses, 'item', all.x = TRUE, sort = FALSE)": lambda d: base.merge(
        d, _DOSES, "item", all_x=True, sort=False
    ),
    "merge(d[1:3], doses, all.y = TRUE)": lambda d: base.merge(d.iloc[:, :3], _DOSES, all_y=True),
    "merge(d, d[1:3], by.x = c('item', 'rater'), by.y = c('item', 'rater'))": lambda d: base.merge(
        d, d.iloc[:, :3], by_x=["item", "rater"], by_y=["item", "rater"]
    ),
    "merge(d[1:2, 2:3], doses[1:2, 2:3])": lambda d: base.merge(d.iloc[:2, 1:3], _DOSES.iloc[:2, 1:]),
    "merge(many, doses[1, ], sort = FALSE)$row": lambda d: base.merge(_MANY, _DOSES[:1], sort=False).row,
    "merge(many[1:30, ], doses, sort = FALSE)$row": lambda d: base.merge(_MANY[:30], _DOSES, sort=False).row,
}
# The tidyverse is not among the pinned packages, so data_steps.R states these in base R.
_TIDY: Steps = {
    "joined(d, doses, all = TRUE)": lambda d: dplyr.full_join(d, _DOSES, ["item"]),
    "joined(d, doses, all.y = TRUE)": lambda d: dplyr.right_join(d, _DOSES, ["item"]),
    "wider(d, 'score')": lambda d: tidyr.pivot_wider(d.iloc[:, :3], names_from="rater", values_from="score"),
    "wider(d, c('score', 'n'), sort(unique(rater), method = 'radix'))": lambda d: tidyr.pivot_wider(
        d, names_from="rater", values_from=["score", "n"], names_sort=True
    ),
    "wider(rbind(d, d), 'n', prefix = 'n.', fill = 0)": lambda d: tidyr.pivot_wider(
        pd.concat([d, d]),
        id_cols="item",
        names_from="rater",
        values_from="n",
        names_glue="{.value}.{rater}",
        values_fill=0,
        values_fn=sum,
    ),
    "longer(wide, c('name', 'value'))": lambda d: tidyr.pivot_longer(_WIDE, _SCORES),
    "na.omit(longer(wide, c('of', 'time', 'value')))": lambda d: tidyr.pivot_longer(
        _WIDE, _SCORES, names_to=["of", "time"], names_sep="_", values_drop_na=True
    ),
    "by_time(wide)": lambda d: tidyr.pivot_longer(
        _WIDE, _SCORES, names_to=[".value", "time"], names_pattern="(.)_(.*)"
    ),
    "completed(d)": lambda d: tidyr.complete(d[["item", "rater", "n"]], "item", "rater", fill={"n": 0}),
}


def _plain(value: Any) -> Any:
    """Bare values, with a frame's names and a factor's levels."""
    if isinstance(value, pd.DataFrame):
        return {"names": " ".join(value.columns), "columns": [_plain(column) for _, column in value.items()]}
    if isinstance(getattr(value, "dtype", None), pd.CategoricalDtype):
        return {"levels": "|".join(value.cat.categories), "codes": " ".join(map(str, value.cat.codes + 1))}
    values = np.ravel(np.asarray(value, dtype=object), "F")
    return values[0] if len(values) == 1 else np.where(pd.isna(values), np.array(None), values)


def _contract(name: str, steps: Steps, **settings: Any) -> Any:
    given: Options = {"d": _DATA, "doses": _DOSES, "many": _MANY, "wide": _WIDE, "small": SMALL}

    def cases() -> dict[str, Options]:
        return {
            source: {"source": source} | {key: x for key, x in given.items() if key == "d" or key in source}
            for source in steps
        }

    def python(source: str, d: pd.DataFrame, **_: Any) -> Any:
        return _plain(steps[source](d))

    return native_contract(name, python, cases, ("data_steps.R",), "data_step", **settings)


CONTRACTS = [
    _contract("data_steps_of_twins", _FACTORS | _TEXTS | _JOINS),
    _contract("tidy_steps_of_twins", _TIDY, by_formula=True),
]
