"""Covariance structures, pooled tables and latent classes, at their defaults and their bounds."""

from typing import Any

import numpy as np
import pandas as pd

from parity import Ratings, latent, meta, simulation
from parity._evidence.meta_data import studies
from parity._evidence.metafor.multilevel_models import outcomes, phylogeny
from parity._evidence.parity.native import Options, SharedStream, fields, native_contract
from parity._evidence.parity.ratings import draw
from parity.validation._internal import ITERATIVE, LOOSE_SOLVER_SE

_R_FILES = ("stream.R", "models.R", "latent_inference.R", "model_corners.R")
_TABLE = ("events1", "n1", "events2", "n2")


def _held(data: pd.DataFrame, structure: Any, variance: Any, correlation: Any, tree: Any = None) -> Options:
    """With nothing to estimate. τ² is the mean variance that an estimate has from the terms."""
    held = {"variance": variance, "correlation": correlation}
    random = {"study": meta.RandomEffect(data["study"], inner=data["time"], structure=structure, **held)}
    if tree is not None:
        random["species"] = meta.RandomEffect(data["species"], relatedness=tree, variance=0.3)
    fit = meta.fit_multilevel(data["yi"], data["vi"], random=random, test="z")
    return fields(fit, "estimate se tau2") | {"loglik": fit.fit_statistics().loglik}


def held_cases() -> dict[str, Options]:
    """Three levels of a study cannot all correlate below −1/2."""
    terms: dict[str, tuple[str, Any, Any]] = {
        "CS-near-its-bound": ("CS", 0.3, -0.49),
        "refuses-CS-past-its-bound": ("CS", 0.3, -0.51),
        "HCS": ("HCS", [0.1, 0.3, 0.6], -0.2),
        "AR-negative": ("AR", 0.3, -0.9),
        "refuses-CAR-negative": ("CAR", 0.3, -0.2),
        "GEN": ("GEN", [0.2, 0.05], -0.4),
    }
    names = ("structure", "variance", "correlation")
    cases = {name: {"data": outcomes()} | dict(zip(names, term, strict=True)) for name, term in terms.items()}
    return cases | {"related": cases["AR-negative"] | {"tree": phylogeny()}}


def _estimated(data: pd.DataFrame, structure: Any, **held: Any) -> Options:
    term = meta.RandomEffect(data["study"], inner=data["time"], structure=structure, **held)
    fit = meta.fit_multilevel(data["yi"], data["vi"], random={"study": term}, test="z")
    on_boundary = [each.status == "on its boundary" for each in fit.components]
    return fields(fit, "estimate variance_components") | {"on_boundary": on_boundary}


def estimated_cases() -> dict[str, Options]:
    data = outcomes(8, 16)
    by_study = data.groupby("study")["yi"].transform("mean")
    return {
        "CS-at-one": {"data": data.assign(yi=by_study.round(2)), "structure": "CS"},
        "CS-at-its-bound": {"data": data.assign(yi=(data["yi"] - by_study).round(2)), "structure": "CS"},
        "CAR-in-weeks": {"data": data.assign(time=data["time"] * 3), "structure": "CAR"},
        "AR-alternating": {
            "data": data.assign(yi=(data["yi"] - data["yi"].mean()).round(2) * (-1) ** (data["time"] == 2)),
            "structure": "AR",
        },
    }


def _two_sites(studies: pd.DataFrame, site: Any) -> Any:
    """Whether there is a prediction interval, which needs a third site."""
    fit = meta.fit_nested(studies["yi"], studies["vi"], groups=site, sigma2=[0.1, 0.1])
    return fit.predict().pi or np.nan


def _tables(measure: Any, counts: Options) -> Options:
    fit = meta.mantel_haenszel(**counts, measure=measure, nan_policy="omit")
    return fields(fit, "estimate ci") | {"omitted": [row + 1 for row in fit.omitted]}


def table_cases() -> dict[str, Options]:
    counts = dict(zip(_TABLE, ([9, np.nan, 7], [9, 12, 8], [0, 3, 0], [8, 11, 9]), strict=True))
    return {"difference-near-one": {"measure": "RD", "counts": counts}}


def _conditional(tables: pd.DataFrame) -> Options:
    counts: Options = {name: tables[name] for name in _TABLE}
    fit = meta.fit_counts("OR", **counts, model="CM.EL", method="EE")
    return fields(fit, "estimate se pvalue k")


def conditional_cases() -> dict[str, Options]:
    """Of a large table, only the counts near the expected one are summed."""
    large = [[900, 2000, 500, 2100], [4000, 4500, 2500, 4400], [0, 30, 0, 40], [60, 5000, 10, 3000]]
    return {"large-tables": {"tables": pd.DataFrame(large, columns=_TABLE)}}


def _many_moderators(sets: Any, vi: Any, moderators: Any) -> Options:
    return fields(meta.fit_many(sets, vi, moderators=moderators, test="z"), "estimate tau2")


def wide_cases() -> dict[str, Options]:
    state = np.random.RandomState(1)
    sets, moderators = state.normal(0, 1, (2, 24)).round(2), state.normal(0, 1, (24, 9)).round(1)
    return {"nine": {"sets": sets, "vi": studies(1, 24)["vi"].to_numpy(), "moderators": moderators}}


def _labels(ratings: Any) -> Any:
    """The classes are held equal in size, so that two raters against two is a tie."""
    fit = latent.fit(Ratings.from_wide(ratings), "one_accuracy", fixed={1: 0.5}, n_starts=2, rng=1)
    return fit.labels.astype(float).to_numpy()


def label_cases() -> dict[str, Options]:
    rare: Any = [[1, 1, 2, 2], [np.nan] * 4, [2, np.nan, np.nan, np.nan], [1, 2, np.nan, np.nan]]
    return {"ties-and-gaps": {"ratings": np.vstack([rare, draw(4, 20, 4, [1, 2], right=0.8)])}}


def _sparse_fit(ratings: Any, n_resamples: int) -> Options:
    fit = latent.fit(ratings, "one_accuracy", n_starts=2, rng=1)
    test = latent.goodness_of_fit(fit, n_resamples=n_resamples, rng=SharedStream())
    return fields(test, "statistic pvalue") | {"chi2_pvalue": fit.pvalue}


def _contract(name: str, python: Any, cases: Any, tolerance: Any = ITERATIVE, **settings: Any) -> Any:
    return native_contract(name, python, cases, _R_FILES, tolerances={"*": tolerance}, **settings)


CONTRACTS = [
    _contract("held_structures", _held, held_cases),
    _contract("structures_at_bounds", _estimated, estimated_cases, LOOSE_SOLVER_SE),
    _contract(
        "few_sites",
        _two_sites,
        lambda: {f"{n}-sites": {"studies": studies(1, 6), "site": np.arange(6) % n} for n in (2, 3)},
    ),
    _contract("bounded_tables", _tables, table_cases),
    _contract("conditional_odds", _conditional, conditional_cases, LOOSE_SOLVER_SE, by_formula=True),
    _contract("many_moderators", _many_moderators, wide_cases),
    _contract("latent_labels", _labels, label_cases, by_formula=True),
    _contract(
        "latent_many_raters",
        _sparse_fit,
        lambda: {"eleven": {"ratings": draw(4, 40, 11, [1, 2], right=0.5), "n_resamples": 19}},
        by_formula=True,
    ),
    _contract(
        "default_replications",
        lambda: simulation.run(simulation.Design(n_subjects=5, agreement=0.6), rng=1).n_replications,
        lambda: {"small": {}},
        by_formula=True,
    ),
]
