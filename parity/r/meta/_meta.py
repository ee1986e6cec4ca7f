"""R's class `meta`, and the steps that every analysis takes to make one."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from math import nan
from typing import Any, ParamSpec, Self

import numpy as np
import pandas as pd

from parity._core.degenerate import held_warnings, warn_degenerate
from parity._core.messages import Argument
from parity._core.types import Bools, Ints
from parity.errors import LimitError, UnsupportedError
from parity.meta import FittedModel
from parity.r._language.evaluation import as_frame
from parity.r._language.vectors import texts
from parity.r._objects.twin import twin
from parity.r.meta._glmm import by_glmm, fit_glmm, glmm_shares
from parity.r.meta._options import (
    OLDER_NAMES,
    ONE_GROUP,
    OWN_OLDER_NAMES,
    SETTINGS,
    Options,
    with_increment_rule,
    with_present_names,
)
from parity.r.meta._pooling import (
    Later,
    Parts,
    by_inverse_variance,
    estimable,
    inference,
    shares_of_q,
    tau2_interval,
)
from parity.r.meta._printing import Printable, printed
from parity.r.meta._settings import own_defaults
from parity.r.meta._studies import Outcomes, StudyTable
from parity.r.meta._subgroups import (
    joint_parts,
    levels_of,
    residual_fit,
    residual_parts,
    subgroup_parts,
    with_a_mean_each,
)
from parity.r.meta._three_level import by_three_levels, fit_three_levels, is_three_level

P = ParamSpec("P")

# Names that R keeps for older scripts, beside those with `fixed` for `common` and `zval` for `statistic`.
_OLDER_COMPONENTS = {
    "bylevs": "subgroup.levels",
    "byvar": "subgroup",
    "bylab": "subgroup.name",
    "df.hakn": "df.hakn.ci",
    "print.byvar": "print.subgroup.name",
    "byseparator": "sep.subgroup",
    "seTE.hakn": "seTE.hakn.ci",
    "seTE.hakn.w": "seTE.hakn.ci.w",
}
_UNLISTED = ("func.backtransf", "data", "n.e.pooled", "n.c.pooled")
_OF_SUBGROUPS = (
    *("subgroup_name", "print_subgroup_name", "sep_subgroup", "test_subgroup", "prediction_subgroup"),
    "tau_common",
)
# How the names of the options begin that change only what is shown.
_OF_DISPLAY = (
    *("label_", "text_", "col_", "title", "complab", "outclab", "print_", "sep_", "subgroup_name"),
    *("common", "random", "prediction", "overall", "backtransf", "test_subgroup"),
)
_OF_STUDIES = (
    *(name + arm for arm in (".e", ".c", "") for name in ("event", "time", "n", "mean", "sd")),
    *("cor", "incr.e", "incr.c", "studlab", "TE", "seTE", "statistic", "pval", "df", "lower", "upper"),
    *("w.common", "w.random", "exclude", "subgroup", "cluster", "zval", "w.fixed"),
)
_ECHOED = [
    each.name for each in fields(Options) if each.name not in (*_OF_SUBGROUPS, "subgroup", "warn_deprecated")
]
# A three-level model has no common effect and no adjusted errors, even in a subgroup without clusters.
_NOT_OF_THREE_LEVELS = re.compile(r"common\.w|b\.common|(hakn|kero).*\.w")
# A single study is no meta-analysis, so its results are not shown.
_OF_ONE_STUDY: dict[str, Any] = {
    **dict.fromkeys(("common", "random", "prediction", "overall", "overall_hetstat"), False),
    "method_random_ci": "classic",
    "adhoc_hakn_ci": "",
    "method_predict": "V",
}


class MetaComponents(Mapping[str, Any]):
    """Components, of which some are computed when first read. Older and undocumented ones are unlisted."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def __getitem__(self, name: str) -> Any:
        if name not in self._parts:
            name = _OLDER_COMPONENTS.get(name) or name.replace("fixed", "common").replace("zval", "statistic")
        if isinstance(value := self._parts[name], Later):
            value = self._parts[name] = value.compute()
        return value.item() if isinstance(value, np.generic) else value

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._parts if name not in _UNLISTED)

    def __len__(self) -> int:
        return sum(1 for _ in self)


@dataclass(frozen=True, eq=False)
class Recipe:
    """All that it takes to run an analysis."""

    kind: str  # The function's name, which is R's class of the result.
    table: StudyTable
    outcomes_of: Callable[[StudyTable], Outcomes]
    options: Options


class Meta(Printable):
    """R's class `meta`. `native` is the random-effects fit of `parity.meta`, or None if no study has one.

    Components with a value for each study are arrays, even for one study, and those of subgroups are Series.
    """

    _description = "a meta-analysis of the package meta"
    native: FittedModel | None

    def __init__(self, parts: Parts, native: FittedModel | None, recipe: Recipe, outcomes: Outcomes) -> None:
        super().__init__(MetaComponents(parts), native)
        self.parts, self.recipe, self.outcomes = parts, recipe, outcomes
        self.groups: dict[str, Meta] = {}
        self.function: Callable[..., Meta] | None = None
        self.arguments: Mapping[str, Any] = {}
        self.settings = dict(SETTINGS)

    def __getattr__(self, name: str) -> Any:
        dotted = name.replace("_", ".")
        return self[dotted] if not name.startswith("_") and dotted in self else super().__getattr__(name)

    def _text(self) -> str:
        return printed(self)

    def _edited(self, changes: dict[str, Any]) -> Self:
        changed = super()._edited(changes)
        present = with_present_names(changes)
        shown = {name: value for name, value in present.items() if name.startswith(_OF_DISPLAY)}
        shown = {name: value for name, value in shown.items() if hasattr(self.recipe.options, name)}
        table = replace(self.recipe.table, studlab=changed["studlab"])
        changed.recipe = replace(self.recipe, table=table, options=replace(self.recipe.options, **shown))
        changed.arguments = {**self.arguments, **shown, **{k: changes[k] for k in changes.keys() & {"data"}}}
        followed = {"studlab", "data", *shown}
        changed._altered += tuple(
            name
            for name in changes
            if name in self and not followed.issuperset(with_present_names({name: 0}))
        )
        return changed

    def to_frame(self) -> pd.DataFrame:
        """R's `as.data.frame`: a row for each study, with its data, its effect and its weights."""
        names = (name for name in _OF_STUDIES if np.shape(self.get(name, ())) == (len(self.recipe.table),))
        return pd.DataFrame({name: self[name] for name in names})

    def refit(self, rows: Ints | Bools, **changes: Any) -> Meta:
        """The analysis of some studies, without subgroups and with `changes` to its options."""
        table = replace(self.recipe.table.take(rows), subgroup=None)
        with held_warnings():
            return analyse(replace(self.recipe, table=table, options=replace(self.recipe.options, **changes)))


@np.errstate(divide="ignore", invalid="ignore")
def analyse(recipe: Recipe) -> Meta:
    """Compute the studies' effects and pool them, as a whole and in each subgroup."""
    table, options = recipe.table, recipe.options
    if len(table) == 1:
        options = replace(options, **_OF_ONE_STUDY)
    outcomes = _without_zero_errors(recipe.outcomes_of(table), options)
    _check_supported(table, outcomes, options)
    pooled = by_inverse_variance(table, outcomes, options)
    if outcomes.glmm:
        pooled = by_glmm(pooled, outcomes.glmm, outcomes, options)
    elif is_three_level(table, outcomes):
        pooled = by_three_levels(pooled, table, outcomes, options)
    parts = _echoes(_ECHOED, options)
    parts |= _of_studies(table, outcomes, options) | pooled.parts | dict(outcomes.components)
    for name in parts.keys() & {"incr.e", "incr.c", "incr.event"}:
        if np.shape(parts[name]) == outcomes.TE.shape:
            parts[name] = np.where(np.isnan(outcomes.TE), 0, parts[name])
    parts["hakn"] = parts["method.random.ci"] == "HK"
    if recipe.kind == "metagen" and options.text_random == Options.text_random:
        parts["text.random"] += _mark_of_interval(parts)
    result = Meta(parts, pooled.fit, recipe, outcomes)
    if table.subgroup is not None:
        _add_subgroups(result)
    return result


def _mark_of_interval(parts: Parts) -> str:
    """What `metagen` adds to the usual label of the random-effects model, such as " (HK-SE)"."""
    method, rule = parts["method.random.ci"], parts["adhoc.hakn.ci"][:2].upper()
    if method == "classic" or not parts["k"]:
        return ""
    return " (T)" if parts["three.level"] else f" ({method}{rule and '-'}{rule})"


def _echoes(names: Sequence[str], options: Options) -> Parts:
    return {name.replace("_", "."): getattr(options, name) for name in names}


def _add_subgroups(whole: Meta) -> None:
    """Fill in the `groups` and the further `parts` of `whole`."""
    parts, groups = whole.parts, whole.groups
    table, options, outcomes = whole.recipe.table, whole.recipe.options, whole.outcomes
    codes, levels = levels_of(table.subgroup)
    options = replace(options, method_predict=options.method_predict or "V")  # "" holds only for the whole.
    studies = estimable(table, outcomes)
    shares_tau = options.tau_common and options.tau_preset is None and len(studies.rows) > 0
    is_plain = not (outcomes.glmm or whole["three.level"])
    shared = residual_fit(studies, codes, options) if shares_tau and is_plain else None
    changes = {"method_predict": options.method_predict, **({"tau_preset": shared.tau} if shared else {})}
    groups |= {name: whole.refit(codes == code, **changes) for code, name in enumerate(texts(levels))}

    totals = {name: np.where(table.included, np.nan_to_num(whole[name]), 0) for name in outcomes.totals}
    parts |= _echoes(_OF_SUBGROUPS, options) | subgroup_parts(parts, groups, codes, totals)
    parts["subgroup.levels"] = levels
    if whole.recipe.kind in ("metaprop", "metarate"):
        for name in table.columns.keys() & {"n", "time"}:
            means = np.bincount(codes) / np.bincount(codes, 1 / table.columns[name])
            parts[f"{name[0]}.harmonic.mean.w"] = pd.Series(means, list(groups))
    if whole["three.level"]:
        parts |= {name: whole[name] * nan for name in list(parts) if _NOT_OF_THREE_LEVELS.search(name)}
    if shared:
        has_limits = whole.recipe.kind == "metagen" and shared.q_df and len(studies.rows) > 2
        parts |= residual_parts(
            shared.tau2,
            shared.q,
            shared.q_df,
            lambda: tau2_interval(shared, options) if has_limits else (nan, nan),
        )
        parts |= shares_of_q(".resid", shared.q, shared.q_df, options.level_hetstat)
        parts |= {"Q.w.random": shared.q, "pval.Q.w.random": parts["pval.Q.resid"]}
    elif shares_tau:
        parts |= _of_one_model(whole, codes)
    elif whole["three.level"]:
        parts |= dict.fromkeys(("Q.b.random", "df.Q.b", "df.Q.b.random", "pval.Q.b.random"), nan)


def _of_one_model(whole: Meta, codes: Ints) -> Parts:
    """The subgroups of a GLMM or a three-level model, where they share their variances."""
    table, options, outcomes = whole.recipe.table, whole.recipe.options, whole.outcomes
    if np.count_nonzero(whole["k.w"]) < 2:
        raise UnsupportedError(Argument("tau_common"), " needs two or more subgroups in this model.")
    if outcomes.glmm:
        usable = codes[outcomes.glmm.usable]
        design = (usable[:, None] == np.unique(usable)).astype(float)
        common, fit = (
            fit_glmm(outcomes.glmm, outcomes, random=each, design=design) for each in (False, True)
        )
        parts = joint_parts("common", common, whole, outcomes.null, options)
        parts |= residual_parts(fit.tau2, fit.wald_heterogeneity.statistic, fit.q_df)
        parts |= glmm_shares(".resid", fit, options)
        return parts | joint_parts("random", fit, whole, outcomes.null, options)
    nested = fit_three_levels(with_a_mean_each(estimable(table, outcomes), codes), table, options)
    parts = residual_parts(pd.Series(nested.variance_components, whole["tau2"].index), nested.q, nested.q_df)
    parts |= shares_of_q(".resid", nested.q, nested.q_df, options.level_hetstat)
    return parts | joint_parts("random", nested, whole, outcomes.null, options)


def _check_supported(table: StudyTable, outcomes: Outcomes, options: Options) -> None:
    """Refuse the combinations in which R does not do what its arguments say."""
    if (endless := np.isinf(outcomes.TE) & np.isfinite(outcomes.seTE) & table.included).any():
        raise LimitError(f"Study {table.rows[endless.argmax()] + 1} has an infinite effect, but a weight.")
    if options.method_I2 == "tau2" and (table.subgroup is not None or outcomes.glmm):
        raise UnsupportedError(Argument("method_I2", "tau2"), " is not supported with subgroups or a GLMM.")
    if options.method_I2 == "tau2" and options.tau_preset is not None:
        raise UnsupportedError(Argument("method_I2", "tau2"), " is not supported with `tau_preset`.")
    if options.method_common_ci == "IVhet" and (
        np.isnan(outcomes.seTE).any() or outcomes.common or outcomes.glmm
    ):
        raise UnsupportedError(
            Argument("method_common_ci", "IVhet"), " needs inverse variances, and one for every study."
        )
    shares_tau = options.tau_common and options.tau_preset is None
    if not table.included.all() and (shares_tau or options.adhoc_hakn_ci == "IQWiG6"):
        raise UnsupportedError(
            Argument("exclude"),
            ' is not supported with `tau_common` or "IQWiG6", where R pools those studies too; use `subset`.',
        )


def _without_zero_errors(outcomes: Outcomes, options: Options) -> Outcomes:
    if not (exact := outcomes.seTE == 0).any():
        return outcomes
    if options.warn:
        warn_degenerate("Studies with a standard error of 0 get no weight.")
    return replace(outcomes, seTE=np.where(exact, np.nan, outcomes.seTE))


def _of_studies(table: StudyTable, outcomes: Outcomes, options: Options) -> Parts:
    seTE = np.where(np.isnan(outcomes.TE) & np.isinf(outcomes.seTE), np.nan, outcomes.seTE)
    return {
        "studlab": table.studlab,
        **inference("", outcomes.TE, seTE, options.level, outcomes.null, outcomes.df),
        "df": np.full(len(table), np.nan) if outcomes.df is None else outcomes.df,
        "k.all": len(table),
        "k.TE": int(np.count_nonzero(~np.isnan(outcomes.TE))),
        "exclude": ~table.included if table.has_exclude or not table.included.all() else None,
        "subgroup": table.subgroup,
        "cluster": table.cluster,
        "three.level": False,
        "method": "Inverse",
        "method.random": "Inverse",
        "transf": True,
        "detail.tau": options.detail_tau or "",
    }


def _name_of(subgroup: Any) -> str:
    """A column has its own name, and an expression none."""
    name = subgroup if isinstance(subgroup, str) else getattr(subgroup, "name", None)
    return name if isinstance(name, str) and re.fullmatch(r"[\w. ]+", name) else "subgroup"


def analysis(function: Callable[P, Meta]) -> Callable[P, Meta]:
    """Make a twin of a function whose `**options` are those of `Options`, under present or older names."""
    signature = inspect.signature(function)
    *own, _ = signature.parameters.values()
    older_names = OLDER_NAMES | OWN_OLDER_NAMES.get(function.__name__, {})
    older = (inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in older_names)
    lacking = () if "n_e" in signature.parameters else ONE_GROUP  # Only two groups have labels.
    shared = [each for name, each in inspect.signature(Options).parameters.items() if name not in lacking]

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Meta:
        arguments = with_present_names(kwargs)
        by_position = dict(zip(signature.parameters, args, strict=False))
        if "allincr" in signature.parameters:
            arguments = with_increment_rule(arguments, is_heeded="n_e" not in signature.parameters)
        if (subgroup := arguments.get("subgroup")) is not None:
            arguments["subgroup_name"] = arguments.get("subgroup_name") or _name_of(subgroup)
        result = function(*args, **own_defaults(function.__name__) | arguments)
        result.function, result.arguments = wrapped, by_position | arguments
        if (data := result.arguments.get("data")) is not None:
            result.parts["data"] = Later(lambda: as_frame(data))
        return result

    whole: Any = run
    whole.__signature__ = signature.replace(parameters=[*own, *shared, *older])
    wrapped: Callable[..., Meta] = twin(whole)
    return wrapped
