"""clubSandwich on the models of metafor."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.clustered_data import HELD, by_model, clustered_models, effects, structured_models
from parity._evidence.meta_data import fitted
from parity._evidence.metafor.cases.rma_mv import model, sun_model
from parity._rsession.expressions import Call, Code, labelled_matrix, r_function
from parity.validation._internal import Case, Contract

vcov, wald = r_function("clubSandwich::vcovCR"), r_function("clubSandwich::Wald_test")
coef_test, conf_int = r_function("clubSandwich::coef_test"), r_function("clubSandwich::conf_int")
contrast = r_function("clubSandwich::linear_contrast")
impute = r_function("clubSandwich::impute_covariance_matrix")
zero, equal, pairwise = (r_function(f"clubSandwich::constrain_{x}") for x in ("zero", "equal", "pairwise"))
ESTIMATORS = ("CR0", "CR1", "CR1p", "CR1S", "CR2", "CR3")
COEFS = pd.Series({"dose": 0.1, "armA": 0.2, "armB": 0.3, "armC": 0.4})


def _studies() -> list[str]:
    return effects()["study"].tolist()


def _held() -> Call:
    return clustered_models()["nested-held"]


def _cell_means() -> Call:
    data = effects().assign(kind=np.resize(["A", "B", "C", "B", "A"], 24))
    return model(data, mods="~ 0 + kind + dose", sigma2=HELD)


def _lone_category(study: str = "s3") -> Call:
    """The third category has all the effects of one study, and no others. The default has one."""
    data = effects()
    kind = np.where(data["study"] == study, "C", data["arm"].str.upper())
    return model(data.assign(kind=kind), mods="~ 0 + kind", sigma2=HELD)


def vcov_cases() -> Iterator[Case]:
    models = clustered_models()
    for name, fit in models.items():
        yield Case(name, vcov(fit, cluster=_studies(), type="CR2"))
    for estimator in ESTIMATORS:
        yield Case(estimator, vcov(_held(), type=estimator))
    yield Case("only-the-fitted-rows", vcov(models["rma-gaps"], np.delete(_studies(), 3), "CR1"))
    yield Case("above-the-studies", vcov(models["nested-gaps"], effects()["region"].tolist(), "CR2"))
    yield Case("category-in-one-cluster", vcov(_lone_category(), type="CR2"))
    lone = fitted(effects().assign(lone=effects()["id"] == 4), "~ dose + lone", method="EE")
    yield Case("jackknife-of-a-lone-category", vcov(lone, list(range(24)), "CR3"))
    yield Case("fewer-clusters-than-coefficients", vcov(models["rma-moderators"], [1, 2] * 12, "CR1p"))
    yield Case("refuses-no-cluster", vcov(models["rma"], type="CR2"))
    yield Case("refuses-one-cluster", vcov(models["rma"], [1] * 24, "CR2"))
    yield Case("refuses-missing-cluster", vcov(models["rma"], [None, *_studies()[1:]], "CR2"))
    yield Case("refuses-length", vcov(models["rma"], [1, 2], "CR2"))
    yield Case("refuses-split-studies", vcov(_held(), list(range(24)), "CR2"))
    yield Case("refuses-type", vcov(_held(), type="HC3"))


def coef_cases() -> Iterator[Case]:
    models = clustered_models()
    yield Case("sun", coef_test(sun_model("table1"), vcov="CR2"), paper="sun2011")
    for name, fit in models.items():
        yield Case(name, coef_test(fit, vcov="CR2", cluster=_studies()))
    for estimator in ESTIMATORS:
        yield Case(estimator, coef_test(models["rma-weights"], vcov=estimator, cluster=_studies()))
    yield Case("correlated", coef_test(structured_models()["correlated"], vcov="CR2"))
    yield Case("outcomes", coef_test(structured_models()["outcomes"], vcov="CR2"))
    yield Case("matrix", coef_test(_held(), vcov=vcov(_held(), type="CR1")))
    yield Case("tests", coef_test(_held(), "CR1", test=["naive-tp", "z", "naive-t"], coefs=["armb", "dose"]))
    yield Case("greater", coef_test(_held(), "CR2", alternative="greater", null_constants=[0.1, 0, -0.2]))
    yield Case("less", coef_test(_held(), "CR2", alternative="less", coefs=[3, 1]))
    yield Case("no-p-values", coef_test(_held(), "CR2", p_values=False, coefs=[False, True, False]))
    few = fitted(effects(), "~ dose + id", method="EE")
    yield Case("as-many-clusters-as-terms", coef_test(few, "CR2", cluster=effects()["region"].tolist()))
    yield Case("category-in-one-cluster", coef_test(_lone_category(), "CR2"))
    yield Case("category-of-several-effects", coef_test(_lone_category("s1"), "CR2"))
    yield Case("refuses-coefs", coef_test(_held(), "CR2", coefs="age"))
    yield Case("refuses-null-constants", coef_test(_held(), "CR2", null_constants=[1, 2]))


def interval_cases() -> Iterator[Case]:
    models = clustered_models()
    yield Case("nested", conf_int(models["nested"], vcov="CR2"))
    yield Case("rma", conf_int(models["rma-moderators"], "CR2", cluster=_studies(), p_values=True))
    yield Case("naive", conf_int(_held(), vcov(_held(), type="CR1"), level=0.9, test="naive-t", coefs=2))
    yield Case("z", conf_int(_held(), "CR0", test="z"))
    yield Case("category-in-one-cluster", conf_int(_lone_category(), "CR2"))
    yield Case("refuses-level", conf_int(_held(), "CR2", level=95))
    yield Case("refuses-saddlepoint", conf_int(_held(), "CR2", test="saddlepoint"))


def contrast_cases() -> Iterator[Case]:
    rows = np.array([[1.0, 3, 0], [1, 3, 1]])
    named = labelled_matrix(pd.DataFrame(rows, ["a", "b"], ["x", "y", "z"]))
    adjusted: dict[str, Any] = {"p_values": True, "adjustment_method": "holm"}
    yield Case("pairwise", contrast(_cell_means(), "CR2", pairwise([1, 2, 3]), **adjusted))
    yield Case("matrix", contrast(clustered_models()["rma-moderators"], "CR2", rows, cluster=_studies()))
    yield Case("named-rows", contrast(_held(), "CR2", named, level=0.8, test="naive-tp"))
    yield Case("vector", contrast(_held(), "CR1", [1, 5, 0]))
    yield Case("category-in-one-cluster", contrast(_lone_category(), "CR2", [1, 0, -1]))
    yield Case("beside-such-a-category", contrast(_lone_category(), "CR2", [1, -1, 0]))
    yield Case(
        "own-weights", contrast(clustered_models()["rma-weights"], "CR2", rows[:, :2], cluster=_studies())
    )
    yield Case("named-matrices", contrast(_held(), "CR2", {"both": rows, "one": rows[:1]}))


def wald_cases() -> Iterator[Case]:
    models, means = clustered_models(), _cell_means()
    every = ["HTZ", "chi-sq", "Naive-F", "Naive-Fp"]
    yield Case("sun", wald(sun_model("table1", "~ trained"), zero(2), vcov="CR2"), paper="sun2011")
    yield Case("zero", wald(_held(), constraints=zero([2, 3]), vcov=vcov(_held(), type="CR2")))
    yield Case("rma", wald(models["rma-weights"], zero([1, 2]), "CR2", cluster=_studies()))
    yield Case("equal", wald(means, equal("kind", reg_ex=True), "CR2", test=every))
    yield Case("CR1", wald(means, equal([1, 2, 3]), "CR1"))
    yield Case("matrix", wald(_held(), np.array([[1, 2, 0], [0, 0, 1]]), "CR2", null_constant=[0.5, 0.1]))
    yield Case("pairwise", wald(means, pairwise([1, 2, 3]), "CR2", tidy=True, adjustment_method="BH"))
    parts = equal([1, 2, 3]), zero("dose")
    both = Code("list(kind = $1, dose = $2)", parts, lambda kind, dose: {"kind": kind, "dose": dose})
    yield Case("named", wald(means, both, "CR2", null_constant={"kind": [0, 0.1], "dose": 0.02}))
    yield Case("unnamed", wald(means, zero([[1, 2], [4]]), "CR2"))
    regions = effects()["region"].tolist()
    yield Case("no-df-left", wald(models["rma-weights"], zero([1, 2]), "CR2", cluster=regions))
    yield Case("category-in-one-cluster", wald(_lone_category(), equal([1, 2, 3]), "CR2"))
    yield Case("beside-such-a-category", wald(_lone_category(), equal([1, 2]), "CR2"))
    yield Case("refuses-width", wald(_held(), np.eye(2), "CR2"))
    yield Case("refuses-positions", wald(_held(), [2, 3], "CR2"))


def constraint_cases(name: str) -> Iterator[Case]:
    constrain = r_function(f"clubSandwich::constrain_{name}")
    given: dict[str, Any] = {
        "positions": [4, 2, 3],
        "names": ["armC", "dose"],
        "mask": [True, False, True, True],
        "several": {"first": [1, 2], "rest": [2, 3, 4]},
        "refuses-position": [1, 5],
        "refuses-name": ["dose", "age"],
    }
    for label, constraints in given.items():
        yield Case(label, constrain(constraints, COEFS))
    yield Case("pattern", constrain("^arm", COEFS, reg_ex=True))
    yield Case("one", constrain(2, COEFS))
    if name == "pairwise":
        yield Case("with-zero", constrain([2, 3], COEFS, with_zero=True))


def impute_cases() -> Iterator[Case]:
    vi, times = [0.04, 0.02, 0.09, 0.05, 0.03, 0.07], [1, 2, 4.5, 1, 3, 2]
    in_order, shuffled = [1, 1, 1, 2, 2, 10], ["b", "a", "b", "C", "a", "b"]
    yield Case("blocks", impute(vi, in_order, r=0.6))
    yield Case("matrix", impute(vi, shuffled, r=[0.2, 0.5, 0.8]))
    yield Case("matrix-asked-for", impute(vi, in_order, r=0.6, return_list=False, smooth_vi=True))
    yield Case("blocks-asked-for", impute(vi, shuffled, r=0.6, return_list=True))
    yield Case("autocorrelation", impute(vi, in_order, ti=times, ar1=0.7))
    yield Case("both", impute(vi, shuffled, r=0.3, ti=times, ar1=0.7))
    yield Case("subgroups", impute(vi, in_order, r=0.5, subgroup=["x", "y", "x", "x", "y", "x"]))
    yield Case("missing-variance", impute([None, *vi[1:]], in_order, r=0.5))
    yield Case("not-positive-definite", impute(vi, in_order, r=-0.9))
    yield Case("refuses-no-correlation", impute(vi, in_order))
    yield Case("refuses-no-times", impute(vi, in_order, ar1=0.5))


def _without_names(call: Call) -> Code:
    """A `subgroup` of text leaves its values as the names of R's blocks."""
    return Code("local({x <- $1; if (is.list(x)) lapply(x, unname) else x})", (call,))


CONTRACTS = [
    Contract("clubSandwich::vcovCR", vcov_cases, tolerances=by_model),
    Contract("clubSandwich::coef_test", coef_cases, tolerances=by_model),
    Contract("clubSandwich::conf_int", interval_cases, tolerances=by_model),
    Contract("clubSandwich::linear_contrast", contrast_cases, tolerances=by_model),
    Contract("clubSandwich::Wald_test", wald_cases, tolerances=by_model),
    Contract("clubSandwich::constrain_zero", lambda: constraint_cases("zero")),
    Contract("clubSandwich::constrain_equal", lambda: constraint_cases("equal")),
    Contract("clubSandwich::constrain_pairwise", lambda: constraint_cases("pairwise")),
    Contract("clubSandwich::impute_covariance_matrix", impute_cases, in_r=_without_names),
]
