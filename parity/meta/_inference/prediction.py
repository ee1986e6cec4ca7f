"""What a fit predicts: for given moderators, and for each study's own true effect."""

from __future__ import annotations

import numpy as np

from parity._core.types import Floats, TableLike
from parity._core.wald import wald_interval
from parity.errors import InputError
from parity.meta._inference.estimates import Prediction, fitted_variance
from parity.meta._models.fitted import FittedModel
from parity.meta._models.multilevel.result import MultilevelFit, containment_df, position_of
from parity.meta._models.multilevel.uncertainty import predicted_effects
from parity.meta._models.univariate.result import univariate


def predict(
    fit: FittedModel, moderators: TableLike | None = None, *, confidence_level: float | None = None
) -> Prediction:
    """The mean effect x'β̂ with its confidence interval, and a prediction interval for a new study.

    The prediction interval is x'β̂ ± t·√(se² + τ²), with the fit's own standard error and t on k − p − 1
    degrees of freedom, which is k − 2 without moderators. It is None if that leaves none, and under equal
    effects. For a nested or cluster-robust fit, k counts the outermost groups or the clusters; that extension
    is our own. `fit.predict()` is the same call.

    In R: `predict(res, newmods = moderators, pi.type = "Riley")`.

    Parameters
    ----------
    fit
        Any fitted model.
    moderators
        New values, in the form that the fit was given; by default those of its studies. A missing value gives
        NaN.
    confidence_level
        The level of the intervals; by default the fit's own.

    Returns
    -------
    Prediction
        The values on the scale of the fit, and within the range of its measure.

    References
    ----------
    Riley, R. D., Higgins, J. P. T., & Deeks, J. J. (2011). Interpretation of random effects meta-analyses.
    *British Medical Journal*, 342, d549.

    Examples
    --------
    >>> from parity import meta
    >>> model = meta.fit([0.1, 0.5, 0.3, 1.1], [0.02, 0.03, 0.02, 0.04], moderators={"dose": [1, 2, 3, 4]})
    >>> predict(model, {"dose": [0, 5]}).estimate.round(3)
    array([-0.187,  1.158])
    """
    return fit.predict(moderators, confidence_level=confidence_level)


def shrunken_effects(fit: FittedModel, *, confidence_level: float | None = None) -> Prediction:
    """Best linear unbiased predictions of the studies' true effects, with prediction intervals.

    With λᵢ = τ²/(τ² + vᵢ) the prediction is λᵢyᵢ + (1 − λᵢ)xᵢ'β̂, and its variance is λᵢvᵢ + (1 −
    λᵢ)²·Var(xᵢ'β̂); τ² is taken as known.

    In R: `blup(res)`.

    Parameters
    ----------
    fit
        A model of independent studies, from `fit`.
    confidence_level
        The level of the intervals; by default the fit's own.

    Returns
    -------
    Prediction
        One prediction for each study, with its interval in `pi`.

    References
    ----------
    Raudenbush, S. W., & Bryk, A. S. (1985). Empirical Bayes meta-analysis. *Journal of Educational
    Statistics*, 10(2), 75-98.

    Examples
    --------
    >>> from parity import meta
    >>> shrunken_effects(meta.fit([0.1, 0.5, 0.9], [0.02, 0.03, 0.04])).estimate.round(3)
    array([0.151, 0.497, 0.802])
    """
    return _own_effects(fit, confidence_level, with_mean=True).within(fit.quantity.bounds)


def random_effects(
    fit: FittedModel, *, term: int | str | None = None, confidence_level: float | None = None
) -> Prediction:
    """Best linear unbiased predictions of how far each true effect lies from the model's mean.

    With λᵢ = τ²/(τ² + vᵢ) the prediction is λᵢ(yᵢ − xᵢ'β̂), and its error has the variance λᵢvᵢ +
    λᵢ²·Var(xᵢ'β̂). For a multilevel model the predictions are ΓZ'M⁻¹(y − Xβ̂), where Γ is the covariance of a
    term's effects, and M that of the estimates. The variance components are taken as known.

    In R: `ranef(res)`.

    Parameters
    ----------
    fit
        A model from `fit`, `fit_nested` or `fit_multilevel`.
    term
        For a multilevel model with several random terms, one of them by name or position from 0.
    confidence_level
        The level of the intervals; by default the fit's own.

    Returns
    -------
    Prediction
        One prediction for each study, or for each effect of the term, with its interval in `pi`.

    References
    ----------
    Raudenbush, S. W., & Bryk, A. S. (1985). Empirical Bayes meta-analysis. *Journal of Educational
    Statistics*, 10(2), 75-98.

    Examples
    --------
    >>> from parity import meta
    >>> random_effects(meta.fit([0.1, 0.5, 0.9], [0.02, 0.03, 0.04])).estimate.round(3)
    array([-0.332,  0.014,  0.319])
    """
    if not isinstance(fit, MultilevelFit):
        position_of("term", term or 0, ["study"])
        return _own_effects(fit, confidence_level, with_mean=False)
    names = [each.name for each in fit.terms]
    if fit.is_robust or (term is None and len(names) != 1):
        advice = (
            "Pass the model before `cluster_robust`." if fit.is_robust else f"Choose a `term` of {names}."
        )
        raise fit.refusal("One table of random effects", advice)
    if fit.weight_matrix is not None:
        raise InputError("Predicting random effects needs a model with the usual weights.")
    position = position_of("term", term or 0, names)
    estimate, se = predicted_effects(fit, position)
    level, chosen, df = fit.chosen_level(confidence_level), fit.terms[position], None
    if fit.coefficient_df is not None:
        by_groups = np.array_equal(fit.coefficient_df, containment_df(fit.studies.x, fit.terms))
        df = max(1, (chosen.n_groups if by_groups else fit.k) - len(fit.names))
    return Prediction(estimate, se, None, wald_interval(estimate, se, level, df), level, chosen.effect_names)


def shrinkage(
    residuals: Floats,
    vi: Floats,
    tau2: float,
    fitted_vi: Floats | float,
    fitted: Floats | float | None = None,
) -> tuple[Floats, Floats]:
    """λ(y − ŷ), plus ŷ if that is given as `fitted`, and its error. ŷ has the variance `fitted_vi`."""
    own = tau2 / (tau2 + vi)
    estimate, share_of_mean = own * residuals + 0.0, -own  # Adding 0 turns −0 into 0.
    if fitted is not None:
        estimate, share_of_mean = estimate + fitted, 1 - own
    return estimate, np.sqrt(own * vi + share_of_mean**2 * fitted_vi)


def _own_effects(fit: FittedModel, confidence_level: float | None, *, with_mean: bool) -> Prediction:
    """λy + (1 − λ)x'β̂, or that less x'β̂."""
    fit = univariate(fit, "Predicting a study's own effect", usual_weights=True)
    level, fitted_vi = fit.chosen_level(confidence_level), fitted_variance(fit.studies.x, fit.covariance)
    estimate, se = shrinkage(fit.residuals, fit.vi, fit.tau2, fitted_vi, fit.fitted if with_mean else None)
    df = None if fit.test == "z" else fit.independent_df
    return Prediction(estimate, se, None, wald_interval(estimate, se, level, df), level, fit.labels)
