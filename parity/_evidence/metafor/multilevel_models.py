"""Invented data and models for `rma.mv`: correlated errors, crossed effects and covariance structures."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.meta_data import VI, YI
from parity._rsession.expressions import Call, Code, paired, r_function, unquoted

rma_mv, vcalc, bldiag = map(r_function, ("metafor::rma.mv", "metafor::vcalc", "metafor::bldiag"))
BY_OUTCOME = "~ outcome | study"


def listed(*formulas: str) -> Code:
    return paired(f"list({', '.join(formulas)})", list(formulas))


@cache
def outcomes(seed: int = 3, studies: int = 9) -> pd.DataFrame:
    """Three outcomes, at three times, of each study but for two gaps. Five species cross the studies."""
    draw, k = np.random.RandomState(seed), 3 * studies
    study, level, species = np.arange(k) // 3, np.arange(k) % 3, draw.permutation(k) % 5
    own = draw.normal(0, 0.4, studies)[study] + draw.normal(0, 0.4, k)
    vi = draw.uniform(0.01, 0.04, k).round(3)
    yi = (own * (1 + level / 4) + draw.normal(0, 0.5, 5)[species] + draw.normal(0, np.sqrt(vi))).round(2)
    columns = {"yi": yi, "vi": vi, "study": study + 1, "outcome": np.array(list("abc"))[level]}
    columns |= {"time": np.array([1, 2, 4])[level], "species": np.array(list("vwxyz"))[species]}
    return pd.DataFrame(columns).iloc[draw.permutation(k)[2:]].reset_index(drop=True).assign(id=range(k - 2))


def phylogeny() -> pd.DataFrame:
    """The shared branch lengths of six species, of which the first to split off is not in the data."""
    depth = np.array([[0, 0, 0, 0, 0, 0], [0, 4, 3, 1, 1, 1], [0, 3, 5, 1, 1, 1]])
    depth = np.vstack([depth, [[0, 1, 1, 4, 2, 2], [0, 1, 1, 2, 4, 3], [0, 1, 1, 2, 3, 6]]]).astype(float)
    depth[0, 0] = 4
    return pd.DataFrame(depth / 4, list("uzyxwv"), list("uzyxwv"))


def correlated(data: pd.DataFrame, **options: Any) -> Call:
    """V, with a correlation of 0.5 within each study."""
    return vcalc(VI, cluster=unquoted("study"), obs=unquoted("id"), rho=0.5, data=data, **options)


def model(random: Any = BY_OUTCOME, mods: str | None = None, v: Any = VI, **options: Any) -> Call:
    given = {"random": random, "mods": mods}
    formulas = {name: unquoted(x) if isinstance(x, str) else x for name, x in given.items() if x}
    return rma_mv(YI, v, **{"data": outcomes()} | formulas | options)


def related(**options: Any) -> Call:
    random = listed("~ 1 | study/id", "~ 1 | species")
    matrices = Code("list(species = as.matrix($1))", (phylogeny(),), lambda matrix: {"species": matrix})
    return model(random, R=matrices, **options)


def second_term(**options: Any) -> Call:
    """Only the second `~ inner | outer` is estimated."""
    return model(listed("~ id | species", BY_OUTCOME), tau2=0.2, rho=0.8, **options)


@cache
def models() -> dict[str, Call]:
    """Those on which the methods are shown too."""
    two_terms = listed(BY_OUTCOME, "~ outcome | species")
    return {
        "correlated-and-hierarchical": model("~ 1 | study/id", v=correlated(outcomes()), dfs="contain"),
        "phylogeny": related(),
        "CS": model(),
        "HCS": model(struct="HCS", mods="~ time", test="t"),
        "UN": model(struct="UN", v=correlated(outcomes())),
        "CAR": model("~ time | study", struct="CAR"),
        "GEN": model("~ time | study", struct="GEN"),
        "two-terms": model(two_terms, struct=["DIAG", "CS"], phi=0.5),
        "weights": model(W=unquoted("1 / time"), mods="~ time"),
    }


def more_models() -> dict[str, Call]:
    data = outcomes()
    ordered, gaps = data.sort_values("study"), data.assign(yi=data["yi"].mask(data["outcome"] == "b"))
    blocks = [np.diag(part["vi"]) + 0.005 for _, part in ordered.groupby("study")]
    two_terms, once = listed(BY_OUTCOME, "~ outcome | species"), data["outcome"].mask(data["study"] == 1, "d")
    apart = data.assign(study=data["study"].where(data["outcome"] != "c", -1 - data["id"]))
    perfect = correlated(data[:12]).replacing(rho=1)
    twice = pd.concat([data[:12], data[:1].assign(yi=0.3)], ignore_index=True)
    again = twice.assign(vi=[*twice["vi"][:12], 1.1 * twice["vi"][0]])
    larger = data.assign(yi=(100 * data["yi"]).round(), outcome=data["id"] % 2)
    starts = {"tau2.init": 0.3, "rho.init": 0.2, "gamma2.init": 0.2, "phi.init": 0.4, "nearpd": True}
    return {
        **{name: model(struct=name) for name in ("ID", "DIAG", "AR", "HAR")},
        "UN-by-ML": model(struct="UN", mods="~ 0 + outcome", method="ML", cvvc="varcov"),
        "UN-one-correlation-held": model(struct="UN", rho=[None, None, 0.2], cvvc=True),
        "UN-held-has-no-covariances": model(struct="UN", rho=[None, None, 0.2], cvvc="varcov"),
        "UN-held-between-strangers": model(struct="UN", rho=[None, None, 0.2], data=apart),
        "UN-one-variance-held": model(struct="UN", tau2=[None, 0.3, None]),
        "UN-correlations-held": model(struct="UN", rho=0.3),
        "HCS-with-a-level-seen-once": model(struct="HCS", data=data.assign(outcome=once)),
        "UN-with-a-level-missing": model(struct="UN", data=gaps),
        "AR-with-a-level-missing": model(struct="AR", data=gaps),
        "one-level-a-group": model("~ outcome | id"),
        "second-term-held": model(two_terms, gamma2=0.1, rho=0.4),
        "control-starts": second_term(control=starts),
        "intercepts-and-structure": model(listed("~ factor(time) | study", "~ 1 | species"), struct="ID"),
        "crossed": model(listed("~ 1 | study", "~ 1 | species"), v=correlated(data)),
        "interaction": model("~ 1 | interaction(study, time > 1)"),
        **{f"Rscale-{name}": related(Rscale=name) for name in ("none", "cor0", "cov0")},
        "blocks": model("~ 1 | study", v=blocks, data=ordered),
        "block-diagonal": model(None, "~ 0 + outcome", bldiag(blocks), data=ordered),
        "matrix-with-gaps": model("~ 1 | study", v=correlated(data), data=gaps, subset=-2),
        "weight-matrix": model("~ 1 | study/id", W=vcalc(1, data["study"], obs=data["id"], rho=-0.2)),
        "no-sampling-error": model("~ 1 | study/id", v=0),
        "no-sampling-error-crossed": model(listed("~ 1 | id", "~ 1 | outcome"), v=0, data=larger),
        "nearly-singular": model("~ 1 | study/id", v=correlated(again), data=again),
        "knha": model("~ 1 | study/id", test="knha"),
        "equal-effects": model("~ 1 | study", v=correlated(data), method="EE"),
        "perfectly-correlated-errors": model(v=perfect, data=data[:12]),
        "refuses-singular-model": model("~ 1 | study/id", v=correlated(twice), data=twice),
        "refuses-constant-slope": model("~ time | study", struct="GEN", data=data[data["time"] == 2]),
        "refuses-struct": model(struct="XY"),
        "refuses-three-terms": model(listed(BY_OUTCOME, "~ outcome | species", "~ time | id")),
        "refuses-tau2-length": model(struct="UN", tau2=[0.1, 0.2]),
        "refuses-rho": model(rho=1.2),
        "refuses-text-for-times": model(struct="CAR"),
        "refuses-species-without-row": related(data=data.assign(species=data["species"].replace("v", "t"))),
        "refuses-asymmetric": model(None, v=np.triu(np.ones((3, 3))), data=data[:3]),
        "refuses-size-of-V": model(v=np.eye(3)),
    }
