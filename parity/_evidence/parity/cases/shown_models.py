"""What the further meta-analyses, latent classes and simulations print, against R's numbers."""

import re
from typing import Any

import numpy as np
import pandas as pd

from parity import latent, meta, simulation
from parity._evidence.meta_data import studies
from parity._evidence.metafor.cases.rma_glmm import REGULAR
from parity._evidence.parity.cases.models import clustered, model_of
from parity._evidence.parity.native import Options, SharedStream, native_contract, printed_figures
from parity._evidence.parity.ratings import draw, in_order
from parity.validation._internal import ITERATIVE

_R_FILES = ("stream.R", "models.R", "latent_inference.R", "shown_models.R")


def _counts(result: Any, pattern: str) -> list[int]:
    """The whole numbers that a result prints where `pattern` has a `#`."""
    found = re.search(pattern.replace("#", r"(\d+)"), repr(result))
    return list(map(int, found.groups())) if found else []


def _of_a_fit(studies: pd.DataFrame) -> Options:
    fit = model_of(studies, method="DL", test="z")
    by_arm = model_of(studies, method="DL", test="z", moderators=["arm"])
    robust = meta.cluster_robust(fit, studies["site"], adjust=False)
    aggregated = meta.aggregate_effects(studies["yi"], studies["vi"], clusters=studies["site"], correlation=0)
    intervals, wald = meta.heterogeneity_intervals(fit), meta.wald_test(by_arm, "arm")
    parts = {"intervals": intervals, "ranks": meta.rank_test(fit), "wald": wald, "aggregated": aggregated}
    parts["subgroups"] = meta.compare_subgroups(fit, studies["arm"])
    return {name: printed_figures(part) for name, part in parts.items()} | {
        "henmi_copas": printed_figures(meta.henmi_copas(fit))[:2],
        "clusters": _counts(robust, "from # clusters") + _counts(aggregated, "# effects in # clusters"),
        "rows": _counts(meta.effect_sizes("PR", events=np.arange(1, 44), n=50), r"(?s)\n# .*\n# .*# more"),
        "influence": meta.cluster_influence(fit, studies["site"]).to_frame().to_numpy()[:, -1],
    }


def _of_tables(tables: pd.DataFrame) -> Options:
    counts: Options = {name: tables[name] for name in ("events1", "n1", "events2", "n2")}
    effects = meta.effect_sizes("OR", **counts)
    return {
        "peto": printed_figures(meta.peto(**counts)),
        "ratio": printed_figures(meta.fit(effects, method="DL"))[-6:],
        "uninformative": _counts(effects, "both groups: #"),
    }


def _of_dependent_effects(studies: pd.DataFrame) -> Options:
    fit = model_of(studies, nested=True, groups=["site"], correlation=0.5)
    shares = meta.fit_counts("PLO", events=REGULAR["events1"], n=REGULAR["n1"])
    return {
        "blocks": _counts(fit, "within # blocks"),
        "tau2_is_printed": printed_figures(shares)[0] == round(shares.tau2, 4),
    }


def _of_classes(ratings: Any) -> Options:
    fit = latent.fit(ratings, "one_accuracy", n_starts=2, rng=1)
    resampled = latent.bootstrap(fit, n_resamples=3, confidence_level=0.5, rng=SharedStream())
    test = latent.goodness_of_fit(fit)
    return {"level": printed_figures(resampled)[0], "test": printed_figures(test) + _counts(test, "on # df")}


def _of_a_simulation(**options: Any) -> list[float]:
    """Less what its table holds, to which other cases hold it."""
    result = simulation.run(simulation.Design(**options), n_replications=3, rng=1, n_jobs=1)
    table = result.to_frame().to_numpy()
    held = [*table[0, 2::2].round(3), *table[0, 3::2].round(4)]
    baseline, true, agreement, *printed = printed_figures(result)
    return [baseline - round(result.baseline, 3), true, agreement, *np.subtract(printed, held)]


def _contract(name: str, python: Any, *, by_formula: bool = False, **arguments: Any) -> Any:
    return native_contract(
        f"shown_{name}",
        python,
        lambda: {"invented": arguments},
        _R_FILES,
        tolerances={"*": ITERATIVE},
        by_formula=by_formula,
    )


_TABLES = {"events1": [4, 0, 12, 7], "n1": [40, 30, 90, 61], "events2": [9, 0, 0, 15], "n2": [42, 31, 88, 60]}

CONTRACTS = [
    _contract("analyses", _of_a_fit, studies=studies(1, 9).assign(site=np.arange(9) // 2)),
    _contract("tables", _of_tables, tables=pd.DataFrame(_TABLES)),
    _contract("dependent_effects", _of_dependent_effects, by_formula=True, studies=clustered()[:9]),
    _contract(
        "latent_tests", _of_classes, by_formula=True, ratings=in_order(draw(4, 120, 4, [1, 2], right=0.6))
    ),
    _contract(
        "simulation",
        _of_a_simulation,
        by_formula=True,
        n_subjects=30,
        agreement=0.6,
        disagreement=1,
        outcome_correlation=0.4,
    ),
]
