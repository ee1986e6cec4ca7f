"""The native models with their own defaults, and what follows from them, against metafor."""

from typing import Any

import numpy as np
import pandas as pd

from parity import Ratings, agreement, meta
from parity._evidence.meta_data import studies, with_gaps
from parity._evidence.parity.native import Options, SharedStream, fields, native_contract
from parity.validation._internal import ITERATIVE, LOOSE_SOLVER_SE, Contract

_R_FILES = ("stream.R", "models.R")
_INFERENCE = "estimate se statistic pvalue ci confidence_level"
_FORMS: Options = {"frame": lambda at: at, "dict": dict, "array": np.ravel, "row": lambda at: at.iloc[0]}
_NATIVE_NAMES = {
    "ai": "events1",
    "n1i": "n1",
    "ci": "events2",
    "n2i": "n2",
    "xi": "events",
    "ni": "n",
    "ri": "r",
    "x1i": "events1",
    "x2i": "events2",
    "t1i": "time1",
    "t2i": "time2",
    "ti": "time",
}
_TABLES = {
    "ai": [4, 0, 0, 12, 7],
    "n1i": [40, 25, 30, 90, 61],
    "ci": [9, 3, 0, 11, 15],
    "n2i": [42, 24, 31, 88, 60],
}


def _few(k: int = 9) -> pd.DataFrame:
    return studies(1, k)


def clustered() -> pd.DataFrame:
    data = studies(2, 18).assign(site=np.arange(18) // 3, region=np.arange(18) // 6)
    return data.assign(
        yi=(data["yi"] + 0.8 * np.sin(data["site"] * 2) + 0.9 * data["region"]).round(3),
        size=data["site"] % 4,
    )


def model_of(studies: pd.DataFrame, *, nested: bool = False, by_se: bool = False, **options: Any) -> Any:
    """The cases name the columns that hold moderators, weights and groups."""
    options |= {
        name: studies[options[name]] for name in ("moderators", "weights", "groups") if name in options
    }
    options |= {"se": np.sqrt(studies["vi"])} if by_se else {"vi": studies["vi"]}
    labels = [f"trial {row}" for row in studies.index]
    return (meta.fit_nested if nested else meta.fit)(studies["yi"], labels=labels, **options)


def _distinct(values: Any) -> Any:
    return None if values is None else pd.unique(np.ravel(values))


def _described(fit: meta.FittedModel) -> Options:
    found = fields(fit, f"{_INFERENCE} coefficients covariance k q q_df q_pvalue tau2 i2 yi vi")
    found |= fields(fit, "fitted residuals leverage n_parameters")
    found |= {"df": _distinct(fit.df), "omnibus": fields(fit.omnibus, "statistic pvalue")}
    return found | {
        "fit_statistics": fit.fit_statistics(),
        "unrestricted": fit.fit_statistics(restricted=False),
    }


def _predicted(found: meta.Prediction) -> Options:
    return fields(found, "estimate se ci pi pi_df confidence_level")


def _fit(**options: Any) -> Options:
    fit = model_of(**options)
    return _described(fit) | {
        **fields(fit, "tau variance_components h2 r2 weights raw_weights n_input independent_df"),
        "omitted": sum(row + 1 for row in fit.omitted),
        "tau2_se": None if "tau2" in options else fit.tau2_se,
        "own_limits": fit.study_estimates.ci,
        "pearson": meta.standardized_residuals(fit, kind="pearson").z,
        "prediction": _predicted(meta.predict(fit)),
    }


def fit_cases() -> dict[str, Options]:
    variants: dict[str, Options] = {
        "default": {},
        "equal-effects": {"method": "EE", "by_se": True},
        "three-studies": {"studies": _few(3), "confidence_level": 0.9},
        "two-studies": {"studies": _few(2), "method": "DL"},
        "homogeneous": {"studies": studies(4, 6, 0.0), "method": "PM"},
        "held": {"tau2": 0.2},
        "weighted": {"weights": "w", "method": "GENQ"},
        "regression": {"moderators": ["dose", "arm"], "method": "ML"},
        "booleans": {"moderators": ["blind"], "test": "knha"},
        "no-intercept": {"moderators": ["arm"], "intercept": False, "test": "t"},
        "gaps": {"studies": with_gaps(), "moderators": ["dose"], "nan_policy": "omit"},
    }
    return {name: {"studies": _few()} | options for name, options in variants.items()}


def _prediction(at: Any = None, at_level: float = 0.95, form: str = "frame", **options: Any) -> Options:
    return _predicted(meta.predict(model_of(**options), _FORMS[form](at), confidence_level=at_level))


def prediction_cases() -> dict[str, Options]:
    at = pd.DataFrame({"dose": [2.0, 7.5], "arm": ["b", "a"]})
    return {
        "level": {"studies": _few(), "at_level": 0.8},
        "numbers": {"studies": _few(), "moderators": ["dose"], "at": at[["dose"]]},
        "array": {"studies": _few(), "moderators": ["dose"], "at": at[["dose"]], "form": "array"},
        "row": {"studies": _few(), "moderators": ["dose", "arm"], "at": at[:1], "form": "row"},
        "dict": {"studies": _few(), "moderators": ["arm"], "at": at[["arm"]], "form": "dict"},
        "categories": {"studies": _few(), "moderators": ["dose", "arm"], "at": at},
        "row-with-more": {"studies": _few(), "moderators": ["dose"], "at": at[:1], "form": "row"},
        "array-of-two": {
            "studies": _few(),
            "moderators": ["dose", "n"],
            "at": at[:1].assign(n=50)[["dose", "n"]],
            "form": "array",
        },
    }


def _refits(fits: meta.Fits) -> Options:
    return fields(fits, f"{_INFERENCE} k tau2 q q_pvalue i2 h2") | {
        "variance_components": fits.variance_components[:, 0]
    }


def _fit_many(studies: pd.DataFrame, sets: Any, **options: Any) -> Options:
    options |= {"moderators": studies[options["moderators"]]} if "moderators" in options else {}
    return _refits(meta.fit_many(sets, studies["vi"].to_numpy(), **options))


def many_cases() -> dict[str, Options]:
    sets = np.random.RandomState(3).normal(0.3, 0.5, (3, 9)).round(3)
    common = {"studies": _few(), "sets": sets}
    return {
        "default": common,
        "gaps": common | {"sets": np.where(np.eye(3, 9), np.nan, sets), "nan_policy": "omit", "method": "SJ"},
        "regression": common | {"moderators": ["dose"], "method": "DL", "test": "z", "confidence_level": 0.9},
    }


def _likeliest(sets: Any, variances: Any, method: Any) -> Options:
    alone = [meta.fit(y, v, method=method).tau2 for y, v in zip(sets[:12], variances[:12], strict=True)]
    return {"together": meta.fit_many(sets, variances, method=method).tau2, "alone": alone}


def peak_cases() -> dict[str, Options]:
    """Precise studies that agree, and others that scatter: the likelihood often has two peaks."""
    state = np.random.RandomState(8)
    variances = np.exp(state.normal([-6, -6, -2, -1, 0], 1, (210, 5))).round(6)
    sets = state.normal(0, [0.05, 0.05, 1.2, 1.5, 2], (210, 5)).round(2)
    return {method: {"sets": sets, "variances": variances, "method": method} for method in ("ML", "REML")}


def _influence(**options: Any) -> Options:
    fit = model_of(**options)
    found = fields(meta.influence(fit), "dfbetas influential")
    return found | {
        "refit": fit.refit(np.arange(1, fit.k)).estimate,
        "by_ml": fit.by_maximum_likelihood().tau2,
    }


def influence_cases() -> dict[str, Options]:
    shifted = {
        shift: _few(14).assign(yi=_few(14)["yi"] + shift * np.eye(14)[3]) for shift in (-2.5, -1.2, 1.6)
    }
    plain: dict[str, Options] = {f"outlier{shift:+}": {"studies": data} for shift, data in shifted.items()}
    return plain | {"regression": {"studies": shifted[-1.2], "moderators": ["dose"]}}


def _leave_one_out(studies: pd.DataFrame, clusters: str, **options: Any) -> Options:
    return _refits(meta.leave_one_out(model_of(studies, **options), clusters=studies[clusters]))


def _cumulative(studies: pd.DataFrame, order: str, collapse: bool, **options: Any) -> Options:
    return _refits(meta.cumulative(model_of(studies, **options), order=studies[order], collapse=collapse))


def _fit_nested(**options: Any) -> Options:
    fit = model_of(nested=True, **options)
    is_plain = not fit.has_moderators
    return _described(fit) | {
        **fields(fit, "sigma2 i2_by_level diagonal_weights coefficient_df"),
        "weights": fit.weights if is_plain else None,
        "residual_se": meta.standardized_residuals(fit).se,
        "variance_interval": fit.variance_interval(0, confidence_level=0.5)
        if is_plain and "sigma2" not in options
        else None,
        "prediction": None if fit.test == "z" else _predicted(fit.predict()),
    }


def nested_cases() -> dict[str, Options]:
    gaps = clustered().assign(yi=clustered()["yi"].mask(np.arange(18) == 4))
    variants: dict[str, Options] = {
        "default": {},
        "regression": {"moderators": ["dose", "size"], "method": "ML", "confidence_level": 0.9},
        "no-intercept": {
            "moderators": ["arm"],
            "intercept": False,
            "test": "z",
            "within": False,
            "by_se": True,
        },
        "held": {
            "groups": ["region", "site"],
            "sigma2": [0.3, None, None],
            "studies": gaps,
            "nan_policy": "omit",
        },
    }
    return {
        name: {"studies": clustered(), "groups": ["site"]} | options for name, options in variants.items()
    }


def _cluster_robust(studies: pd.DataFrame, clusters: str, adjust: Any, **options: Any) -> Options:
    fit = meta.cluster_robust(model_of(studies, **options), studies[clusters], adjust=adjust)
    tests = {"df": _distinct(fit.df), "omnibus": fields(fit.omnibus, "statistic pvalue")}
    return fields(fit, _INFERENCE) | tests | {"cluster_sizes": sorted(fit.cluster_sizes)}


def robust_cases() -> dict[str, Options]:
    common = {"studies": clustered()[1:], "clusters": "site", "adjust": "CR2", "test": "z"}
    regression = common | {"moderators": ["dose", "size"], "method": "DL"}
    return {
        "CR2": common,
        "CR2-regression": regression,
        "CR2-weighted": regression | {"weights": "w"},
        "CR1": regression | {"adjust": True},
        "CR0": common | {"adjust": False},
    }


def _wald_test(contrasts: Any, null: Any = 0, **options: Any) -> Options:
    test = meta.wald_test(model_of(**options), contrasts, null=null)
    return fields(test, f"{_INFERENCE} df") | {"joint": fields(test.joint, "statistic pvalue")}


def wald_cases() -> dict[str, Options]:
    common = {"studies": _few(12), "moderators": ["dose", "arm"]}
    return {
        "by-name": common | {"contrasts": "arm"},
        "matrix": common
        | {"contrasts": np.array([[1, 5, 0, 0], [0, 0, 1, -1]]), "null": [0.2, -0.1], "test": "z"},
    }


def _likelihood_ratio(studies: pd.DataFrame, first: Options, second: Options) -> Options:
    test = meta.likelihood_ratio_test(model_of(studies, **first), model_of(studies, **second))
    return fields(test, "statistic df pvalue r2")


def likelihood_cases() -> dict[str, Options]:
    return {
        method: {
            "studies": _few(12),
            "first": {"method": method, "moderators": ["dose"]},
            "second": {"method": method, "moderators": ["dose", "arm"]},
        }
        for method in ("ML", "FE")
    }


def _permutations(n_resamples: int, **options: Any) -> Options:
    test = meta.permutation_test(model_of(**options), n_resamples=n_resamples, rng=SharedStream())
    return fields(test, "pvalue omnibus_pvalue exact null_coefficients null_statistics null_omnibus")


def permutation_cases() -> dict[str, Options]:
    common = {"studies": _few(), "n_resamples": 9, "method": "DL"}
    return {
        "signs": common,
        "tied-signs": common
        | {"studies": _few(4).assign(yi=[0.2, -0.2, 0.5, 0.2], vi=0.1), "n_resamples": 16},
        "every-sign": common | {"studies": _few(4), "n_resamples": 16},
        "moderators": common | {"moderators": ["dose", "year"]},
    }


def _fail_safe(
    kind: Any, alpha: float = 0.05, target: Any = None, exact: bool = False, **options: Any
) -> Options:
    fit = model_of(**options)
    found = meta.fail_safe_n(fit, method=kind, alpha=alpha, target=target, exact=exact)
    refitted = "alpha target estimate tau2 pvalue estimate_after tau2_after pvalue_after"
    return fields(found, f"n {refitted}" if kind == "general" else "n")


def fail_safe_cases() -> dict[str, Options]:
    common = {"studies": studies(5, 8, 0.15), "method": "DL"}
    return {
        **{kind: common | {"kind": kind, "alpha": 0.01} for kind in ("general", "rosenthal", "rosenberg")},
        "orwin": common | {"kind": "orwin", "target": 0.1},
        "exact": common | {"kind": "general", "test": "z", "exact": True, "target": 0.2},
    }


def _asymmetry(studies: pd.DataFrame) -> Options:
    fit = model_of(studies)
    slope, ranks = meta.regression_test(fit, predictor=1 / studies["n"]), meta.rank_test(fit)
    found: Options = {"slope": [slope.statistic, slope.pvalue, slope.df], "limit": slope.limit}
    found["by_variance"] = meta.regression_test(fit, predictor="variance").statistic
    found["n_missing"] = meta.trim_and_fill(fit, side="left", max_iterations=10).n_missing
    return found | {"ranks": [ranks.statistic, ranks.pvalue], "exact": ranks.exact}


def _natural_scale(measure: Any, inputs: Options, labels: Any = None) -> Options:
    names = _NATIVE_NAMES | ({"ai": "alpha", "mi": "items"} if "mi" in inputs else {})
    effects = meta.effect_sizes(
        measure, labels=labels, **{names[name]: values for name, values in inputs.items()}
    )
    fit = meta.fit(effects, method="DL")
    pooled, own, sparse = fit.predict(), effects.study_estimates, fit.mantel_haenszel
    return fields(effects, "se known uninformative") | {
        "pooled": fit.back_transform(np.hstack(list(fields(pooled, "estimate ci pi").values()))),
        "limits": fit.ci,
        "by_effects": effects.back_transform(fit.estimate),
        "refits": [
            each.back_transform(each.estimate) for each in (meta.leave_one_out(fit), meta.cumulative(fit))
        ],
        "own": [own.estimate, *(own.ci or ())],
        "mantel_haenszel": sparse and [sparse.estimate, sparse.se],
    }


def natural_cases() -> dict[str, Options]:
    correlations = {"ri": [0.95, 0.4, 0.7], "ni": [8, 30, 22]}
    alphas = {"ai": [0.8, 0.86, 0.83, 0.78], "mi": [10, 8, 12, 9], "ni": [80, 130, 220, 95]}
    shares = {"xi": [19, 30, 11, 45], "ni": [20, 34, 25, 47]}
    rates = {
        "x1i": [3, 0, 9, 14],
        "t1i": [200, 150, 420, 600],
        "x2i": [7, 4, 8, 25],
        "t2i": [210, 160, 400, 590],
    }
    inputs: dict[str, Options] = {
        **dict.fromkeys(("OR", "RR"), _TABLES),
        "RD": {"ai": [19, 12, 29], "n1i": [20, 25, 30], "ci": [1, 9, 2], "n2i": [21, 24, 31]},
        "IRR": rates,
        **dict.fromkeys(("PR", "PLO", "PAS", "PFT"), shares),
        "IRLN": {"xi": [3, 9, 14], "ti": [200, 420, 300]},
        **dict.fromkeys(("COR", "ZCOR"), correlations),
        **dict.fromkeys(("AHW", "ABT"), alphas),
    }
    return {measure: {"measure": measure, "inputs": given} for measure, given in inputs.items()} | {
        "labelled": {"measure": "ZCOR", "inputs": inputs["ZCOR"], "labels": list("abc")}
    }


def _pooled_tables(name: str, counts: Options, labels: Any = None) -> Options:
    fit = getattr(meta, name)(**counts, labels=labels, confidence_level=0.9)
    found = {"z": meta.standardized_residuals(fit).z, "without": meta.leave_one_out(fit).estimate}
    return fields(fit, f"{_INFERENCE} weights i2 h2 used") | found | {"fit_statistics": fit.fit_statistics()}


def table_cases() -> dict[str, Options]:
    counts = {_NATIVE_NAMES[name]: np.delete(values, 2) for name, values in _TABLES.items()}
    return {
        name: {"name": name, "counts": counts, "labels": list("abcd")} for name in ("mantel_haenszel", "peto")
    }


def reports() -> pd.DataFrame:
    gap = np.nan
    columns = {
        "kappa": [0.81, 0.42, 0.63, 0.9, -0.4, 0.75, 0.7, 0.95],
        "se": [0.04, gap, gap, gap, gap, 0.05, 0.11, 0.09],
        "ci_low": [gap, 0.25, gap, 0.78, -1, gap, gap, gap],
        "ci_high": [gap, 0.6, gap, 1, 0.3, gap, gap, gap],
        "p0": [gap, gap, 0.79, gap, gap, gap, gap, gap],
    }
    return pd.DataFrame(columns).assign(n=120, site=[1, 2, 2, 1, 3, 4, 3, 4], trained=[0, 1] * 4)


def _cross_tables() -> list[Any]:
    return [
        np.random.RandomState(seed).randint(1, 9, (3, 3)) + 9 * seed * np.eye(3, dtype=int)
        for seed in (1, 2, 3)
    ]


def _agreement_effects(studies: Any, form: str = "as given", **options: Any) -> Options:
    if form != "as given":
        studies = [agreement.cohen_kappa(Ratings.from_table(table)) for table in studies]
    if form == "rows":
        studies = pd.concat([result.to_frame() for result in studies])
    effects = meta.agreement_effects(studies, **options)
    return fields(effects, "kappa variance se") | {"own_limits": effects.study_estimates.ci}


def effects_cases() -> dict[str, Options]:
    return {
        "reports": {"studies": reports(), "reported_level": 0.9, "labels": list("abcdefgh")},
        "tables": {"studies": _cross_tables()},
        **{form: {"studies": _cross_tables(), "form": form} for form in ("results", "rows")},
        "weighted-tables": {"studies": _cross_tables(), "weights": "linear"},
    }


def _pooling(fill: Options | None = None, **options: Any) -> Options:
    result = meta.pool_agreement(**options)
    return fields(result.trim_and_fill(**fill) if fill else result, "estimate ci pi filled")


def pooling_cases() -> dict[str, Options]:
    common = {"studies": reports()}
    return {
        "levels": common
        | {"test": "z", "confidence_level": 0.9, "reported_level": 0.99, "labels": list("abcdefgh")},
        "moderator": common | {"moderators": "trained", "scale": "fisher-z"},
        "tables": {"studies": _cross_tables(), "weights": "linear"},
        "filled": common | {"fill": {"side": "right", "estimator": "R0"}, "method": "DL"},
    }


def _rounding(studies: pd.DataFrame, scale: Any, moved: list[str], decimals: Any = None) -> Options:
    found = meta.rounding_sensitivity(
        meta.pool_agreement(studies, scale=scale, method="DL", test="z"), decimals=decimals
    )
    return {
        "ranges": np.array(list(found.ranges.values())),
        "decimals": [found.decimals[name] for name in moved],
    }


def rounding_cases() -> dict[str, Options]:
    blank = pd.DataFrame({"kappa": [0.42, 0.71]}).assign(
        se=np.nan, ci_low=np.nan, ci_high=np.nan, p0=np.nan, n=150
    )
    return {
        "se": {"studies": blank.assign(se=[0.05, 0.08]), "scale": "raw", "moved": ["kappa", "se"]},
        "p0": {
            "studies": blank.assign(p0=[0.74, 0.88]),
            "scale": "fisher-z",
            "moved": ["kappa", "p0"],
            "decimals": 3,
        },
    }


def _contract(name: str, python: Any, cases: Any, r_function: str | None = None, **settings: Any) -> Contract:
    return native_contract(
        name, python, cases, _R_FILES, r_function, **{"tolerances": {"*": ITERATIVE}} | settings
    )


_NESTED: Options = {"tolerances": {"*": LOOSE_SOLVER_SE}}

CONTRACTS = [
    _contract("fit", _fit, fit_cases),
    _contract("predict", _prediction, prediction_cases, "prediction"),
    _contract("likeliest", _likeliest, peak_cases, by_formula=True),
    _contract("influence", _influence, influence_cases),
    _contract("fit_many", _fit_many, many_cases),
    _contract(
        "leave_one_out",
        _leave_one_out,
        lambda: {
            "clusters": {"studies": clustered(), "clusters": "site", "moderators": ["dose"], "method": "DL"}
        },
    ),
    _contract(
        "cumulative",
        _cumulative,
        lambda: {
            f"collapse-{collapse}": {
                "studies": _few(),
                "order": "year",
                "collapse": collapse,
                "method": "DL",
                "test": "z",
            }
            for collapse in (False, True)
        },
    ),
    _contract("fit_nested", _fit_nested, nested_cases, **_NESTED),
    _contract("cluster_robust", _cluster_robust, robust_cases),
    _contract("wald_test", _wald_test, wald_cases),
    _contract("likelihood_ratio_test", _likelihood_ratio, likelihood_cases),
    _contract("permutation_test", _permutations, permutation_cases),
    _contract("fail_safe_n", _fail_safe, fail_safe_cases),
    _contract("asymmetry", _asymmetry, lambda: {"inverse-size": {"studies": _few()}}),
    _contract("natural_scale", _natural_scale, natural_cases),
    _contract("pooled_tables", _pooled_tables, table_cases),
    _contract("agreement_effects", _agreement_effects, effects_cases),
    _contract("pooling_options", _pooling, pooling_cases),
    _contract(
        "nested_pooling",
        _pooling,
        lambda: {"sites": {"studies": reports(), "groups": "site", "correlation": 0, "test": "t"}},
        "pooling_options",
        **_NESTED,
    ),
    _contract("rounding_sensitivity", _rounding, rounding_cases, by_formula=True),
]
