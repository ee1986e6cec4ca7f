"""Multilevel and multivariate models, against their definitions in k × k matrices."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats

from parity import DegenerateDataWarning, InputError, UnsupportedError, meta
from parity.r import metafor

K = 45
STUDY, LEVEL, SITE = np.arange(K) // 3, np.arange(K) % 3, np.arange(K) * 7 % 5
TIME, DOSE = np.array([0.0, 1.5, 4])[LEVEL], np.cos(np.arange(K))
TREE = pd.DataFrame(0.6 ** np.abs(np.subtract.outer(range(5), range(5))))
STRUCTURES = ["ID", "DIAG", "CS", "HCS", "UN", "AR", "HAR", "CAR", "GEN"]
X = np.column_stack([np.ones(K), DOSE])


def draw(seed=1):
    rng = np.random.default_rng(seed)
    vi = rng.uniform(0.01, 0.08, K)
    yi = rng.normal(0, 0.4, 15)[STUDY] * (1 + TIME / 4) + rng.normal(0, 0.4, 5)[SITE] + rng.normal(0, 0.4, K)
    return yi, meta.sampling_covariance(vi, STUDY, correlation=0.4).toarray()


def fitted(structure, yi, v, rows=slice(None), **held):
    term = meta.RandomEffect(STUDY[rows], inner=TIME[rows], structure=structure, **held)
    random = {"site": meta.RandomEffect(SITE[rows], relatedness=TREE), "study": term}
    return meta.fit_multilevel(yi[rows], covariance=v[rows][:, rows], random=random, moderators=DOSE[rows])


def inner_matrix(structure, values):
    count = {"GEN": 2, "DIAG": 3, "HCS": 3, "UN": 3, "HAR": 3}.get(structure, 1)
    size, rho = 2 if structure == "GEN" else 3, values[count:]
    correlation = np.eye(size)
    if structure in ("UN", "GEN"):
        correlation[np.triu_indices(size, 1)] = rho
        correlation = correlation + correlation.T - np.eye(size)
    elif "AR" in structure:
        when = TIME[:3] if structure == "CAR" else np.arange(3)
        correlation = rho ** np.abs(np.subtract.outer(when, when))
    elif "CS" in structure:
        correlation = correlation + rho * (1 - correlation)
    deviations = np.sqrt(values[:count]) * np.ones(size)
    return np.outer(deviations, deviations) * correlation


def marginal(structure, v, values):
    z = np.column_stack([np.ones(K), TIME]) if structure == "GEN" else np.eye(3)[LEVEL]
    within = z @ inner_matrix(structure, values[1:]) @ z.T * np.equal.outer(STUDY, STUDY)
    return v + values[0] * TREE.to_numpy()[np.ix_(SITE, SITE)] + within


def loglik(yi, m):
    w = np.linalg.inv(m)
    r = yi - X @ np.linalg.solve(X.T @ w @ X, X.T @ w @ yi)
    logs = np.linalg.slogdet(m)[1] + np.linalg.slogdet(X.T @ w @ X)[1] - np.linalg.slogdet(X.T @ X)[1]
    return -(logs + r @ w @ r + (K - 2) * np.log(2 * np.pi)) / 2


@pytest.mark.parametrize("structure", STRUCTURES)
@settings(max_examples=3)
@given(seed=st.integers(0, 10_000))
def test_no_nearby_components_do_better_by_the_dense_likelihood(structure, seed):
    yi, v = draw(seed)
    fit = fitted(structure, yi, v)
    best, values = fit.fit_statistics().loglik, fit.variance_components
    assert best == pytest.approx(loglik(yi, marginal(structure, v, values)), rel=1e-10)
    lowest, highest = (
        [x.lowest for x in fit.components],
        [9 if x.kind == "variance" else 1 for x in fit.components],
    )
    for step in np.random.default_rng(0).normal(size=(24, len(values))) * np.resize(
        [[1e-4], [1e-2], [0.2]], (24, 1)
    ):
        rival = np.clip(values + step, lowest, highest)
        if np.linalg.eigvalsh(inner_matrix(structure, rival[1:]))[0] >= 0:
            assert loglik(yi, marginal(structure, v, rival)) <= best + 1e-9


@pytest.mark.parametrize("structure", ["HAR", "GEN"])
def test_the_operator_and_the_random_effects_are_those_of_the_dense_matrices(structure):
    yi, v = draw()
    fit = fitted(structure, yi, v)
    m, rows = marginal(structure, v, fit.variance_components), np.array([[0, 1, 7], [44, 3, 4]])
    w = np.linalg.inv(m)
    assert fit.marginal.times(np.eye(K)) == pytest.approx(m)
    assert fit.marginal.solve(np.eye(K)) == pytest.approx(w)
    assert np.r_[fit.marginal.diagonal, fit.weight_diagonal] == pytest.approx(
        np.r_[m.diagonal(), w.diagonal()]
    )
    assert fit.marginal.blocks(rows) == pytest.approx(m[rows[:, :, None], rows[:, None]])
    assert not fit.marginal.independent_blocks.any()
    gamma = fit.variance_components[0] * TREE.to_numpy()
    shared, p = gamma[SITE], w - w @ X @ np.linalg.solve(X.T @ w @ X, X.T @ w)
    found = meta.random_effects(fit, term="site")
    assert found.estimate == pytest.approx(shared.T @ p @ yi)
    assert found.se**2 == pytest.approx((gamma - shared.T @ p @ shared).diagonal())


@pytest.mark.parametrize("structure", ["CS", "UN", "CAR", "GEN"])
@pytest.mark.parametrize("unit", [1e-5, 1e5])
def test_units_and_order_do_not_matter(structure, unit):
    yi, v = draw(2)
    fit, other = fitted(structure, yi, v), fitted(structure, unit * yi, unit**2 * v, slice(None, None, -1))
    scales = np.array([unit**2 if x.kind == "variance" else 1 for x in fit.components])
    assert other.variance_components / scales == pytest.approx(fit.variance_components, rel=1e-6, abs=1e-8)
    assert other.se / unit == pytest.approx(fit.se, rel=1e-7)


@pytest.mark.parametrize(("structure", "position"), [("HCS", 2), ("HCS", 4), ("UN", 5), ("CAR", 2)])
def test_an_interval_ends_where_the_likelihood_ratio_test_begins_to_reject(structure, position):
    yi, v = draw()
    fit = fitted(structure, yi, v)
    held, count = np.full(len(fit.components), np.nan), fit.terms[1].n_variances
    held[position] = limit = fit.variance_interval(position).high
    at_limit = fitted(structure, yi, v, variance=held[1 : 1 + count], correlation=held[1 + count :])
    drop = fit.fit_statistics().loglik - at_limit.fit_statistics().loglik
    assert 2 * drop == pytest.approx(stats.chi2.ppf(0.95, 1))
    profile = meta.profile_likelihood(fit, position, values=[limit])
    assert profile.maximum - profile.loglik[0] == pytest.approx(drop)
    assert profile.coefficients[0] == pytest.approx(at_limit.coefficients)


@pytest.mark.parametrize("correlation", [0, 0.6])
def test_nested_intercepts_agree_with_the_same_model_as_compound_symmetry(correlation):
    rng = np.random.default_rng(4)
    study, vi = rng.integers(0, 40, 150), rng.uniform(0.01, 0.1, 150)
    yi = rng.normal(0, 0.4, 40)[study] + rng.normal(0, 0.4, 150)
    nested = meta.fit_nested(yi, vi, groups=study, correlation=correlation)
    matrix = meta.sampling_covariance(vi, study, correlation=correlation)
    term = meta.RandomEffect(study, inner=np.arange(150), structure="CS")
    general = meta.fit_multilevel(yi, covariance=matrix, random={"study": term})
    assert general.variance_components == pytest.approx([nested.tau2, nested.sigma2[0] / nested.tau2])
    assert (general.estimate, general.se, general.q) == pytest.approx((nested.estimate, nested.se, nested.q))
    for rows in (study != 3, np.arange(150) % 7 > 0):  # Whole studies, and parts of them.
        afresh = meta.fit_nested(yi[rows], vi[rows], groups=study[rows], correlation=correlation)
        assert [nested.refit(rows).se, general.refit(rows).se] == pytest.approx([afresh.se] * 2)


def test_crossed_effects_without_sampling_errors_are_the_two_way_analysis_of_variance():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 2, (12, 1)) + rng.normal(0, 1, 5) + rng.normal(0, 1, (12, 5))
    error = np.sum((scores - scores.mean(0) - scores.mean(1)[:, None] + scores.mean()) ** 2) / 44
    data = {"subject": np.arange(60) // 5, "rater": np.arange(60) % 5, "id": np.arange(60)}
    fit = metafor.rma_mv(scores.ravel(), 0, random=[f"~ 1 | {name}" for name in data], data=data)
    expected = [scores.mean(1).var(ddof=1) - error / 5, scores.mean(0).var(ddof=1) - error / 12, error]
    assert fit.sigma2 == pytest.approx(expected)


def test_every_form_of_a_covariance_matrix_gives_one_fit():
    yi, v = draw()
    blocks = [v[i : i + 3, i : i + 3] for i in range(0, K, 3)]
    forms = [v, np.asfortranarray(v), v.tolist(), pd.DataFrame(v), sparse.coo_matrix(v), blocks]
    found = [meta.fit_multilevel(yi, covariance=form, random={"study": STUDY}).se for form in forms]
    found += [metafor.rma_mv(yi, form, random="~ 1 | s", data={"s": STUDY}).se for form in forms]
    assert found == pytest.approx([found[0]] * 12, rel=1e-12)


def test_a_component_on_its_boundary_says_so():
    yi = np.repeat(np.random.default_rng(0).normal(size=15), 3)
    fit = meta.fit_multilevel(
        yi, [0.1] * K, random={"s": meta.RandomEffect(STUDY, inner=LEVEL, structure="UN")}
    )
    assert [x.status for x in fit.components] == ["estimated"] * 3 + ["on its boundary"] * 3
    assert "On its boundary: s: cor(0, 1);" in repr(fit)
    assert fit.variance_interval(3).high == 1
    flat = meta.fit_multilevel(
        yi / 99, [0.1] * K, random={"s": meta.RandomEffect(STUDY, inner=LEVEL, structure="AR")}
    )
    assert [(x.estimate, x.status) for x in flat.components] == [
        (0, "on its boundary"),
        (0, "not identified"),
    ]


def test_components_that_trade_off_are_named():
    yi, v = draw()
    random = {"site": SITE, "study": STUDY, "levels": meta.RandomEffect(STUDY, inner=LEVEL, structure="CS")}
    with pytest.warns(DegenerateDataWarning, match="identify 'study', 'levels', 'levels: correlation'"):
        fit = meta.fit_multilevel(yi, covariance=v, random=random)
    assert [x.status for x in fit.components] == ["estimated", *["not identified"] * 3]
    del random["study"]
    assert fit.se == pytest.approx(meta.fit_multilevel(yi, covariance=v, random=random).se)


def test_a_prediction_interval_takes_the_variance_of_its_level():
    yi, v = draw()
    fit = meta.fit_multilevel(
        yi, covariance=v, random={"s": meta.RandomEffect(STUDY, inner=LEVEL, structure="DIAG")}
    )
    assert fit.predict().pi is None
    half = stats.t.ppf(0.975, 13) * np.sqrt(fit.se**2 + fit.variance_components[2])
    assert fit.predict(levels={"s": 2}).pi == pytest.approx((fit.estimate - half, fit.estimate + half))
    with pytest.raises(InputError, match="must map 's'"):
        fit.predict(levels={"s": 3})


def test_a_likelihood_ratio_test_needs_a_structure_within_the_other():
    yi, v = draw()
    fits = {name: fitted(name, yi, v) for name in ("CS", "AR", "HCS", "UN")}
    assert meta.likelihood_ratio_test(fits["UN"], fits["AR"]).df == 4
    assert meta.likelihood_ratio_test(fits["HCS"], fits["CS"]).df == 2
    with pytest.raises(InputError, match="not nested"):
        meta.likelihood_ratio_test(fits["HCS"], fits["AR"])
    with pytest.raises(InputError, match="same effects"):
        meta.likelihood_ratio_test(fits["UN"], fitted("CS", yi, np.diag(v.diagonal())))


def test_memory_is_linear_in_the_clusters():
    rng, study = np.random.default_rng(0), np.arange(9_000) // 3
    yi, vi = rng.normal(0, 0.4, 3_000)[study] + rng.normal(0, 0.4, 9_000), rng.uniform(0.01, 0.1, 9_000)
    term = meta.RandomEffect(study, inner=np.arange(9_000) % 3, structure="HCS")
    fitted("ID", *draw())  # SciPy's modules load on first use.
    tracemalloc.start()
    meta.fit_multilevel(
        yi, covariance=meta.sampling_covariance(vi, study, correlation=0.5), random={"s": term}
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000 * 9_000


def changed(matrix, value, *places):
    matrix = np.array(matrix)
    for place in places:
        matrix[place] = value
    return matrix


V = draw()[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariance": V[1:, 1:]}, "44 rows, for 45"),
        ({"covariance": V[1:]}, "square"),
        ({"covariance": changed(V, 0, (3, 4))}, "symmetric, but is not in row 4, column 5"),
        ({"covariance": changed(V, np.nan, (3, 4), (4, 3))}, "missing or infinite value in row 4"),
        ({"covariance": changed(V, 1, (3, 4), (4, 3))}, "block of study 4 has a negative"),
        ({"vi": 2 * V.diagonal()}, "not the variance of study 1"),
        ({"random": STUDY}, "must map names"),
        ({"random": {"s": meta.RandomEffect(STUDY, inner=LEVEL)}}, "both `inner` and `structure`"),
        ({"random": {"s": meta.RandomEffect(STUDY, relatedness=TREE)}}, "no row and column for '5'"),
        ({"random": {"s": meta.RandomEffect(SITE, relatedness=TREE.to_numpy())}}, "square DataFrame"),
        ({"random": {"s": meta.RandomEffect(SITE, relatedness=1 - TREE)}}, "not a covariance matrix"),
        (
            {"random": {"s": meta.RandomEffect(STUDY, inner=LEVEL, structure="CS", correlation=-0.6)}},
            "-0.5 to 1",
        ),
        (
            {"random": {"s": meta.RandomEffect(STUDY, inner=LEVEL, structure="UN", correlation=-0.6)}},
            "not form a",
        ),
        ({"weights": -np.ones(K)}, "must not be negative"),
        ({"weights": np.zeros(K)}, "too few"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        meta.fit_multilevel(draw()[0], **{"covariance": V, "random": {"study": STUDY}} | options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Say how"),
        ({"times": TIME}, "both `times`"),
        ({"correlation": -0.6}, "cluster of study 1 are not positive definite"),
        ({"arms": (LEVEL, LEVEL)}, "compares an arm with itself"),
        ({"arms": (np.ones(K), np.zeros(K))}, "nothing tells two estimates apart"),
    ],
)
def test_an_impossible_dependence_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        meta.sampling_covariance(V.diagonal(), STUDY, **options)


def test_vcalc_does_not_repair_a_matrix():
    with pytest.raises(UnsupportedError, match="nearpd"):
        metafor.vcalc(1, [1, 1, 1], obs=[1, 2, 3], rho=-0.9, nearpd=True)
    with pytest.warns(DegenerateDataWarning, match="cluster 1"):
        metafor.vcalc(1, [1, 1, 1], obs=[1, 2, 3], rho=-0.9)

    metafor.vcalc(1, [1, 1, 1], obs=[1, 2, 3], rho=-0.9, checkpd=False)


def test_vcalc_gives_the_same_matrix_when_sparse():
    found = metafor.vcalc(V.diagonal(), STUDY, obs=LEVEL, rho=0.4, sparse=True)
    assert found.toarray() == pytest.approx(V)


@pytest.mark.parametrize("seed", range(3))
def test_the_origin_of_a_random_slope_does_not_matter(seed):
    yi, v = draw(seed)
    terms = [meta.RandomEffect(STUDY, inner=TIME + year, structure="GEN") for year in (0, 2000)]
    centred, far = (meta.fit_multilevel(yi, covariance=v, random={"study": term}) for term in terms)
    assert (far.estimate, far.se) == pytest.approx((centred.estimate, centred.se))
    assert far.variance_components[1] == pytest.approx(centred.variance_components[1])


def test_a_covariance_matrix_in_another_order_is_not_taken_silently():
    yi, order = draw()[0], np.random.default_rng(0).permutation(K)
    moved = pd.DataFrame(V).iloc[order, order]
    with pytest.raises(InputError, match="`covariance` list the studies in different orders"):
        meta.fit_nested(pd.Series(yi), groups=STUDY, covariance=moved)
    with pytest.raises(InputError, match="sizes of the groups of 'group', but join other rows"):
        meta.fit_nested(yi[order], groups=STUDY[order], covariance=V)
    with pytest.raises(InputError, match="sizes of the groups of 'study'"):
        meta.fit_multilevel(yi[order], random={"study": STUDY[order]}, covariance=V)
    with pytest.warns(DegenerateDataWarning, match="in the same order"):
        twin = metafor.rma_mv(yi, V, random="~ 1 | study", data={"study": STUDY[order]})
    crossed = meta.fit_multilevel(yi, V.diagonal(), random={"study": STUDY[order]}, covariance=V)
    assert crossed.sigma2 == pytest.approx([twin.sigma2])


def test_weights_and_arms_in_another_order_are_refused():
    yi, vi = pd.Series(draw()[0]), pd.Series(V.diagonal())
    with pytest.raises(InputError, match="`weights` list the studies in different orders"):
        meta.fit_multilevel(yi, vi, random={"study": STUDY}, weights=1 / vi[::-1])
    with pytest.raises(InputError, match="`arms` list the studies in different orders"):
        meta.sampling_covariance(vi, STUDY, arms=(pd.Series(LEVEL + 1)[::-1], np.zeros(K)))


def test_groups_held_as_floats_find_their_relatives():
    terms = [meta.RandomEffect(groups, relatedness=TREE) for groups in (SITE, SITE * 1.0)]
    whole, floats = (meta.fit_multilevel(draw()[0], covariance=V, random={"site": x}) for x in terms)
    assert floats.sigma2 == pytest.approx(whole.sigma2)


def test_a_variance_reaches_0_without_sampling_errors():
    yi = 100 * np.cos(np.arange(K))
    data = {"id": np.arange(K), "site": SITE}
    fit = metafor.rma_mv(yi, 0, random=["~ 1 | id", "~ 1 | site"], data=data)
    assert fit.sigma2.tolist() == [pytest.approx(yi.var(ddof=1)), 0]
    assert fit.native.components[1].status == "on its boundary"


def test_a_nearly_singular_model_keeps_its_digits_in_any_order():
    yi, v = draw()
    v[1, :3] = v[:3, 1] = 1.02 * v[0, :3]
    v[1, 1] = 1.02**2 * v[0, 0]
    random = pd.DataFrame({"study": STUDY, "id": [1, *range(1, K)]})
    first, second = (
        meta.fit_multilevel(yi[rows], covariance=v[rows][:, rows], random=random[rows]).sigma2
        for rows in (slice(None), slice(None, None, -1))
    )
    assert first == pytest.approx(second, rel=1e-8)


def test_a_likelihood_without_a_maximum_is_refused():
    yi = [0.1, 0.1, 0.5, 0.5, -0.3, -0.3]
    with pytest.raises(UnsupportedError, match="keeps rising"):
        metafor.rma_mv(yi, 0, random="~ 1 | study/id", data={"study": list("aabbcc"), "id": range(6)})
