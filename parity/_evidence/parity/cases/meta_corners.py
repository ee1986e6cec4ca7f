"""Native meta-analysis at its defaults, its bounds and its rules' boundaries, against metafor."""

from typing import Any

import numpy as np
import pandas as pd

from parity import Ratings, agreement, meta
from parity._evidence.meta_data import studies
from parity._evidence.parity.cases.models import clustered, model_of, reports
from parity._evidence.parity.native import Options, fields, native_contract
from parity.validation._internal import ITERATIVE, LOOSE_SOLVER_SE

_R_FILES = ("models.R", "meta_corners.R")
_TABLE = ("events1", "n1", "events2", "n2")


def _bounded(measure: Any, inputs: Options) -> Any:
    """Each study's limits where it is fitted alone."""
    effects = meta.effect_sizes(measure, **inputs)
    fit = meta.fit(effects, moderators={"study": ["a", "b"]}, intercept=False, method="EE")
    return np.ravel(fit.ci)


def bound_cases() -> dict[str, Options]:
    """Two small studies, one near each end of the scale."""
    tables = dict(zip(_TABLE, ([7, 1], [8, 9], [1, 6], [7, 7]), strict=True))
    extremes = dict(zip(_TABLE, ([3, 0], [3, 4], [0, 3], [4, 3]), strict=True))
    inputs: dict[str, Options] = {
        **dict.fromkeys(("YUQ", "YUY", "PHI"), tables),
        "AS": extremes,
        **{name: {"events": [1, 9], "n": [10, 10]} for name in ("PR", "PLN")},
        "PAS": {"events": [0, 9], "n": [10, 9]},
        **{name: {"events": [0, 2], "time": [10, 9]} for name in ("IR", "IRS")},
        **{name: {"alpha": [0.9, -0.8], "items": [3, 2], "n": [4, 5]} for name in ("ARAW", "AHW")},
    }
    return {measure: {"measure": measure, "inputs": given} for measure, given in inputs.items()}


def _beside_sparse_tables(measure: Any, counts: Options) -> Any:
    found = meta.fit(meta.effect_sizes(measure, **counts), method="EE").mantel_haenszel
    return [found.estimate, *found.ci] if found else np.nan


def sparse_cases() -> dict[str, Options]:
    def tables(*events: int) -> Options:
        return {"measure": "OR", "counts": dict(zip(_TABLE, (events, 40, [9, 8, 12, 7], 45), strict=True))}

    rates = {"events1": [6, 9], "time1": [2.5, 4], "events2": [8, 7], "time2": [3, 3.5]}
    return {
        "one-zero": tables(0, 9, 8, 7),
        "one-small": tables(1, 9, 8, 7),
        "half-small": tables(4, 4, 8, 7),
        "half-at-five": tables(5, 5, 8, 7),
        "short-times": {"measure": "IRR", "counts": rates},
        "few-in-the-second": {"measure": "IRR", "counts": rates | {"events2": [8, 2]}},
    }


def _by_default(studies: pd.DataFrame) -> Options:
    """On negative effects, with no option given."""
    fit = model_of(studies, method="DL", test="z")
    kinds: Any = ("general", "rosenthal", "rosenberg")
    return {
        "fail_safe": [meta.fail_safe_n(fit, method=kind).n for kind in kinds],
        "rosenthal_pvalue": meta.fail_safe_n(fit, method="rosenthal").pvalue,
        "to_a_target": [meta.fail_safe_n(fit, target=target).n for target in (-0.1, 0)],
        "cumulative": meta.cumulative(fit, order=studies["year"]).estimate,
        "profile": len(meta.profile_likelihood(model_of(studies)).values),
        "permutations": len(meta.permutation_test(model_of(studies, method="EE"), rng=1).null_omnibus),
    }


def _influential(studies: pd.DataFrame, **options: Any) -> Any:
    return meta.influence(model_of(studies, **options)).influential


def influential_cases() -> dict[str, Options]:
    """One study is just past one of the rules, or just short of it."""
    alike = pd.DataFrame({"yi": np.resize([0.1, -0.1], 30), "vi": 0.04, "dose": np.arange(30.0)})

    def with_first(**values: float) -> Options:
        return {"studies": pd.concat([alike[:1].assign(**values), alike[1:]]), "method": "EE"}

    return {
        "low-effect": with_first(yi=-0.65),
        "nearly-low-effect": with_first(yi=-0.55),
        "heavy": with_first(yi=0, vi=0.011),
        "nearly-heavy": with_first(yi=0, vi=0.014),
    }


def _without_each_site(studies: pd.DataFrame, **options: Any) -> Any:
    found = meta.leave_one_out(model_of(studies, **options), clusters=studies["site"])
    return found.estimate[:, -1]


def undetermined_cases() -> dict[str, Options]:
    """Without some site, the others are too few, or do not vary."""
    data = studies(1, 5).assign(site=[1, 1, 2, 3, 3], moderator=[0, 0, 1, 0, 0])
    return {
        "constant-moderator": {"studies": data, "moderators": ["moderator"], "method": "EE"},
        "as-many-as-coefficients": {"studies": data[:4], "moderators": ["dose"], "method": "EE"},
        "none-left-for-tau2": {"studies": data[:4], "moderators": ["dose"], "method": "DL"},
    }


def _ranks(yi: Any, vi: Any) -> list[float]:
    found = meta.rank_test(meta.fit(yi, vi, method="EE"))
    return [found.statistic, found.pvalue]


def rank_cases() -> dict[str, Options]:
    def drawn(k: int) -> Options:
        return {"yi": np.sin(np.arange(k) ** 2).round(4), "vi": np.arange(1, k + 1) / 100}

    return {
        "one-dominant-study": {"yi": [0.2, 0.5, -0.1, 0.9, 0.3], "vi": [1e-9, 0.04, 0.02, 0.09, 0.06]},
        "170-studies": drawn(170),
    }


def _in_forms(studies: pd.DataFrame, tables: Any) -> Options:
    """The same reports in each of the forms that `agreement_effects` reads."""
    named = studies.set_axis(list("abc"))
    results = [agreement.cohen_kappa(Ratings.from_table(table)) for table in tables]
    forms: Options = {
        "labelled": named,
        "columns": studies.to_dict("list"),
        "records": studies.rename(columns={"kappa": "estimate"}).to_dict("records"),
        "records_by_name": named.to_dict("index"),
        "one": studies.iloc[0].to_dict(),
        "rows": pd.concat([result.to_frame() for result in results]),
        "column_of_tables": {"table": tables},
    }
    found = {name: meta.agreement_effects(given) for name, given in forms.items()}
    return {name: [*each.variance, *each.labels[-1:], each.source[0]] for name, each in found.items()}


def _cut_at_one(studies: pd.DataFrame, scale: Any, fill: bool = False) -> str:
    result = meta.pool_agreement(studies, scale=scale, method="DL", test="z")
    return "; ".join((result.trim_and_fill(side="right") if fill else result).out_of_range)


def cut_cases() -> dict[str, Options]:
    high = pd.DataFrame({"kappa": [0.97, 0.95, 0.96, 0.85, 0.5], "se": [0.01, 0.04, 0.03, 0.05, 0.1]})
    return {
        "two-studies-reach-one": {"studies": high, "scale": "raw"},
        "one-study-reaches-minus-one": {"studies": high[2:].assign(kappa=-high["kappa"]), "scale": "raw"},
        "filled": {"studies": high.assign(se=[0.01, 0.02, 0.02, 0.05, 0.1]), "scale": "raw", "fill": True},
        "transformed": {"studies": high, "scale": "fisher-z"},
    }


def _rounded(studies: pd.DataFrame, moved: Any, **options: Any) -> Any:
    result = meta.pool_agreement(studies, scale="raw", test="z", **options)
    return np.array(list(meta.rounding_sensitivity(result).ranges.values()))


def rounded_cases() -> dict[str, Options]:
    """`moved` gives how far each reported value may move, in the order of kappa, se and p0."""
    blank = pd.DataFrame({"kappa": [0.42, 0.713, 1], "trained": [0, 1, 1]}).assign(
        se=[0.05, np.nan, 0.1], ci_low=np.nan, ci_high=np.nan, p0=[np.nan, 0.88, np.nan], n=150
    )
    moved = np.array([[0.01, 0.001, 0.01], [0.01, 0, 0.01], [0, 0.01, 0]]).T / 2
    return {
        "mixed-reports": {"studies": blank, "moved": moved, "method": "DL"},
        "moderator": {"studies": blank, "moved": moved, "method": "DL", "moderators": "trained"},
    }


def _nested_by_default(studies: pd.DataFrame) -> Options:
    nested, plain = model_of(studies, nested=True, groups=["site"]), model_of(studies)
    lone = model_of(studies, nested=True, groups=["site"], within=False)
    held = model_of(studies, nested=True, groups=["site"], sigma2=[0, None])
    found = meta.cluster_influence(lone)
    return fields(found, "cooks_distance") | {
        "labels": list(found.labels),
        "tests": [meta.likelihood_ratio_test(nested, each).statistic for each in (plain, held, lone)],
        "effects": meta.random_effects(lone).estimate,
        "limits_without": meta.leave_one_out(lone, clusters=studies["site"]).ci.low,
    }


def _aggregated(events: Any, n: Any, clusters: Any) -> Options:
    effects = meta.effect_sizes("PLO", events=events, n=n)
    return fields(meta.aggregate_effects(effects, clusters=clusters, correlation=0.5), "yi vi")


def _pooled_by_default(studies: pd.DataFrame) -> Options:
    """Moderators as a Series and as a table, and the correlation that is assumed within a site."""

    def slope(moderators: Any) -> float:
        return float(meta.pool_agreement(studies, moderators=moderators, method="DL").fit.coefficients[1])

    return {
        "slopes": [slope(studies["trained"]), slope(studies[["trained"]])],
        "dependent": meta.pool_agreement(studies, groups="site").fit.estimate,
    }


def _contract(name: str, python: Any, cases: Any, tolerance: Any = ITERATIVE, **settings: Any) -> Any:
    return native_contract(name, python, cases, _R_FILES, tolerances={"*": tolerance}, **settings)


def _form_cases() -> dict[str, Options]:
    reported = pd.DataFrame({"kappa": [0.8, 0.4, 0.6], "se": [0.05, 0.1, 0.08]})
    return {"invented": {"studies": reported, "tables": [np.array([[9, 2], [3, 8 + j]]) for j in range(2)]}}


CONTRACTS = [
    _contract("bounded_limits", _bounded, bound_cases),
    _contract("beside_sparse_tables", _beside_sparse_tables, sparse_cases),
    _contract(
        "diagnostics_by_default",
        _by_default,
        lambda: {"negative": {"studies": studies(5, 14, 0.15).assign(yi=-studies(5, 14, 0.15)["yi"])}},
    ),
    _contract("influential_studies", _influential, influential_cases),
    _contract("undetermined_refits", _without_each_site, undetermined_cases),
    _contract("rank_test_limits", _ranks, rank_cases),
    _contract("forms_of_reports", _in_forms, _form_cases),
    _contract("cut_at_one", _cut_at_one, cut_cases, by_formula=True),
    _contract("rounded_reports", _rounded, rounded_cases, by_formula=True),
    _contract(
        "nested_by_default",
        _nested_by_default,
        lambda: {"sites": {"studies": clustered()[:12]}},
        LOOSE_SOLVER_SE,
    ),
    _contract(
        "aggregated_proportions",
        _aggregated,
        lambda: {"invented": {"events": [3, 9, 20], "n": [20, 35, 50], "clusters": list("aab")}},
    ),
    _contract(
        "reports_by_default", _pooled_by_default, lambda: {"sites": {"studies": reports()}}, LOOSE_SOLVER_SE
    ),
]
