"""The interface that every fitted model offers, and all that follows from it alone.

A new kind of model supplies the abstract members. Prediction, Wald tests, robust errors, residuals, influence
and refits then work on it as they are.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from parity._core.messages import Argument
from parity._core.output import for_stdout
from parity._core.types import Bools, Floats, Ints, TableLike
from parity._core.wald import JointTest, plain, wald_interval, wald_statistic
from parity.errors import InputError
from parity.meta._data.design import design_at
from parity.meta._data.display import frame
from parity.meta._data.studies import Studies
from parity.meta._effect_sizes.quantity import Quantity
from parity.meta._inference.estimates import FitStatistics, Inference, Prediction, fitted_variance
from parity.meta._models.marginal import Diagonal, Level, Marginal
from parity.meta._models.univariate.solver import Model, Solution

if TYPE_CHECKING:
    import pandas as pd

    from parity.meta._inference.sandwich import Sandwich
    from parity.meta._models.mantel_haenszel import PooledTables


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel(Inference, ABC):
    """What every meta-analytic fit offers: `Fit`, `NestedFit` and `PooledTables`, cluster-robust or not.

    `estimate`, `se`, `statistic`, `pvalue` and the limits of `ci` are floats for a model without moderators,
    and otherwise arrays in the order of `names`. Arrays over the studies cover the `k` that are in the fit.

    Attributes
    ----------
    studies
        The data: the design matrix ``x``, each study's place in the input as ``rows``, and the levels of the
        categorical moderators as ``categories``.
    model
        The options of the fit.
    solution
        The estimates as the solver gave them.
    omitted
        The rows of the input, from 0, that had a missing value or were left out.
    left_out
        The names of the studies with no events, or only events, in both groups.
    mantel_haenszel
        The same tables pooled from their counts, if they are sparse and independent.
    """

    studies: Studies
    model: Model
    solution: Solution
    omitted: tuple[int, ...] = ()
    left_out: tuple[str, ...] = ()
    mantel_haenszel: "PooledTables | None" = None
    _sandwich: "Sandwich | None" = field(default=None, kw_only=True)

    # What each kind of model supplies.

    @property
    @abstractmethod
    def title(self) -> str:
        """The name of the kind of model, such as "Random-effects model"."""

    @property
    @abstractmethod
    def marginal(self) -> Marginal:
        """The covariance of the effects under the model, as an operator."""

    @property
    @abstractmethod
    def random_terms(self) -> tuple[Level, ...]:
        """The random effects, each with its groups."""

    @property
    @abstractmethod
    def weights(self) -> Floats:
        """Each study's weight, in percent."""

    @abstractmethod
    def fit_statistics(self, *, restricted: bool | None = None) -> FitStatistics:
        """The likelihood at the estimates; restricted by default if the method is REML."""

    @abstractmethod
    def _fit_to(self, chosen: Bools) -> "FittedModel":
        """The same model for the chosen studies, without warnings. It raises `InputError` if none fits."""

    # What a kind of model overrides where it differs.

    @property
    def assumes_independence(self) -> bool:
        """Whether the model takes the effects as independent."""
        return True

    @property
    def from_counts(self) -> bool:
        """Whether the estimate comes straight from counts, and not from the effects by least squares."""
        return False

    @property
    def has_usual_weights(self) -> bool:
        """Whether the weights are the inverse of the marginal covariance."""
        return self.studies.weights is None

    @property
    def variance_components(self) -> Floats:
        """The estimated or fixed variances of the random effects."""
        return np.array([self.tau2])

    def weigh(self, columns: Floats) -> Floats:
        """W·columns, for the weight matrix W of the estimate (X'WX)⁻¹X'Wy."""
        return self.marginal.solve(columns)

    def marginal_at(self, variance_components: Floats) -> Marginal:
        """`marginal` at other values of the variance components."""
        if not self.assumes_independence:
            raise self.refusal("A covariance at other variances")
        return Diagonal(self.vi + variance_components.sum())

    def _covariance_at(self, variance_components: Floats) -> Floats:
        """The coefficients' covariance from all the studies, at each row of variance components."""
        raise self.refusal("A covariance at other variances")

    def _model_df(self, x: Floats) -> Any:
        """The degrees of freedom of x'β for each row of `x`, if the model uses t tests."""
        return self.q_df

    def _wald(self, positions: Sequence[int]) -> float:
        return float(wald_statistic(self.coefficients, self.covariance, positions))

    # The data.

    @property
    def yi(self) -> Floats:
        """The effects of the studies in the fit."""
        return self.studies.yi

    @property
    def vi(self) -> Floats:
        """The sampling variances of the effects."""
        return self.studies.vi

    @property
    def labels(self) -> list[str]:
        """The names of the studies."""
        return self.studies.labels

    @property
    def k(self) -> int:
        """The number of studies in the fit."""
        return len(self.studies.yi)

    @property
    def n_input(self) -> int:
        """The number of rows of the input, with those that were omitted."""
        return self.k + len(self.omitted)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the coefficients."""
        return self.studies.names

    @property
    def has_moderators(self) -> bool:
        """Whether the model has more than an intercept."""
        return self.studies.design is not None

    @property
    def quantity(self) -> Quantity:
        """What the effects measure, if they came from `effect_sizes` or `pool_agreement`."""
        return self.studies.quantity.pooled_over(self.vi)

    def back_transform(self, values: ArrayLike) -> Any:
        """Pooled values on the natural scale. A double arcsine takes the harmonic mean of the sizes."""
        return self.quantity.back_transform(values)

    @property
    def study_estimates(self) -> Prediction:
        """Each study's own estimate and interval, on the natural scale."""
        return self.quantity.of_studies(self.yi, self.vi, self.confidence_level, self.labels)

    @property
    def _bounds(self) -> tuple[Any, Any]:
        return self.studies.bounds

    # The options.

    @property
    def method(self) -> str:
        """The method of estimation."""
        return self.model.method

    @property
    def test(self) -> str:
        """The test behind `pvalue` and `ci`."""
        return self.model.test

    @property
    def confidence_level(self) -> float:
        """The confidence level of `ci`."""
        return self.model.confidence_level

    @property
    def equal_effects(self) -> bool:
        """Whether the model gives all studies one true effect, but for the moderators."""
        return self.model.equal_effects

    @property
    def is_robust(self) -> bool:
        """Whether the covariance, tests and intervals are cluster-robust."""
        return self._sandwich is not None

    @property
    def cluster_sizes(self) -> tuple[int, ...]:
        """The number of studies in each cluster of a cluster-robust fit; empty for any other."""
        return tuple(np.bincount(self._sandwich.clusters).tolist()) if self._sandwich else ()

    @property
    def n_parameters(self) -> int:
        """The number of coefficients and of estimated variances."""
        return len(self.names) + sum(math.isnan(term.held) for term in self.random_terms)

    # The estimates.

    @property
    def coefficients(self) -> Floats:
        """The estimates, always as an array."""
        return self.solution.coefficients

    @property
    def covariance(self) -> Floats:
        """The covariance matrix of the coefficients."""
        return self.solution.covariance

    @property
    def estimate(self) -> Any:
        """The pooled effect, or the coefficients of a meta-regression."""
        return self.coefficients if self.has_moderators else self.coefficients.item()

    @property
    def se(self) -> Any:
        """The standard error of `estimate`."""
        return self.solution.se if self.has_moderators else self.solution.se.item()

    @property
    def tau2(self) -> float:
        """The (residual) variance of the true effects, over all levels."""
        return float(self.solution.tau2)

    @property
    def tau(self) -> float:
        """The standard deviation of the true effects."""
        return math.sqrt(self.tau2)

    @property
    def q(self) -> float:
        """Cochran's statistic for (residual) heterogeneity."""
        return float(self.solution.q)

    @property
    def q_df(self) -> int:
        """The degrees of freedom of `q`: studies less coefficients."""
        return int(self.solution.df)

    @property
    def q_pvalue(self) -> float:
        """The p-value of `q`, from χ²."""
        return float(self.solution.q_pvalue)

    @property
    def i2(self) -> float:
        """The percentage of the (residual) variability that is heterogeneity."""
        return float(self.solution.shares(self.model)[0])

    @property
    def h2(self) -> float:
        """The (residual) variability over the sampling variability."""
        return float(self.solution.shares(self.model)[1])

    @property
    def fitted(self) -> Floats:
        """The value that the model predicts for each study."""
        return self.studies.x @ self.coefficients

    @property
    def residuals(self) -> Floats:
        """The effects less the fitted values."""
        return self.yi - self.fitted

    def orthonormal_design(self) -> tuple[Floats, Floats]:
        """The design XT in which X'WX is the identity, and the matrix T, so that (X'WX)⁻¹ = TT'."""
        rough = np.linalg.inv(np.linalg.qr(self.studies.x / np.sqrt(self.marginal.diagonal)[:, None], "r"))
        # That takes out the collinearity of the columns, which the cross-product would square.
        x = self.studies.x @ rough
        to_coefficients = rough @ np.linalg.inv(np.linalg.cholesky(x.T @ self.weigh(x))).T
        return self.studies.x @ to_coefficients, to_coefficients

    @property
    def leverage(self) -> Floats:
        """The diagonal of the hat matrix X(X'WX)⁻¹X'W."""
        x, _ = self.orthonormal_design()
        return np.vecdot(x, self.weigh(x))

    # Tests.

    @property
    def df(self) -> Any:
        """The degrees of freedom of the t tests, which may differ by coefficient; None for z tests."""
        return self.df_at(np.eye(len(self.names)) if self.has_moderators else np.ones(1))

    def df_at(self, x: Floats) -> Any:
        """The degrees of freedom of the t test of x'β, for each row of `x`; None for z tests."""
        if self._sandwich:
            return self._sandwich.df_at(x)
        return None if self.test == "z" else self._model_df(x)

    @property
    def independent_df(self) -> float:
        """The number of independent units (studies, outermost groups or clusters) less the coefficients."""
        if self._sandwich:
            return self._sandwich.df
        return np.min(self._model_df(np.eye(len(self.names)))).item()

    @property
    def tested(self) -> range:
        """The positions of the coefficients of `omnibus`: all but the intercept of a meta-regression."""
        return range(1 if self.has_moderators and self.studies.intercept else 0, len(self.names))

    @property
    def omnibus(self) -> JointTest:
        """The Wald test that no moderator matters."""
        return self.joint_test(self.tested)

    def joint_test(self, positions: Sequence[int]) -> JointTest:
        """The Wald test that the coefficients at these positions, from 0, are all zero."""
        return self.refer(self._wald(positions), np.eye(len(self.names))[list(positions)])

    def refer(self, wald: float, contrasts: Floats) -> JointTest:
        """Refer the Wald statistic of these contrasts to χ², or to F if the fit uses t tests."""
        if self._sandwich:
            return self._sandwich.refer(wald, contrasts)
        df = self.df_at(contrasts)
        return JointTest.from_wald(wald, len(contrasts), None if df is None else np.min(df).item())

    # Prediction.

    def predict(
        self, moderators: TableLike | None = None, *, confidence_level: float | None = None
    ) -> Prediction:
        """The mean effect and a prediction interval, as `meta.predict` gives them."""
        if moderators is not None:
            return self.predict_at(design_at(self.studies, moderators), confidence_level)
        if self.has_moderators:
            return replace(self.predict_at(self.studies.x, confidence_level), labels=self.labels)
        return self.predict_at(np.ones(1), confidence_level)

    def predict_at(self, x: Floats, confidence_level: float | None = None) -> Prediction:
        """The same as `predict`, at rows of the design matrix."""
        df = self.independent_df - 1 if self.model.tau2 is None else self.independent_df
        found = self.predict_rows(x, confidence_level, df)
        found = replace(found, pi_df=df) if found.pi and df > 0 else replace(found, pi=None)
        return found.within(self.quantity.bounds)

    def predict_rows(
        self,
        x: Floats,
        confidence_level: float | None = None,
        pi_df: float | None = None,
        heterogeneity: Any = None,
    ) -> Prediction:
        """Unbounded predictions. The prediction interval has the tests' degrees of freedom, or `pi_df`.

        `heterogeneity` is the variance of each row's true effect, if that is not τ².
        """
        level, df = self.chosen_level(confidence_level), self.df_at(x)
        estimate, variance = x @ self.coefficients, fitted_variance(x, self.covariance)
        if self.is_robust:  # Where the clusters leave a row no variance, its terms cancel but for rounding.
            terms = fitted_variance(np.abs(x), np.abs(self.covariance))
            variance = np.where(variance < 1e-14 * terms, np.nan, variance)
        se, pi = np.sqrt(variance), None
        if heterogeneity is not None or not self.equal_effects:
            spread = np.sqrt(variance + (self.tau2 if heterogeneity is None else heterogeneity))
            pi = wald_interval(estimate, spread, level, df if pi_df is None else pi_df)
        return Prediction(plain(estimate), plain(se), wald_interval(estimate, se, level, df), pi, level)

    # Refits.

    def refit(self, rows: ArrayLike) -> "FittedModel":
        """The same model for some of the studies, with its variances estimated afresh.

        `rows` is a mask over the `k` studies of the fit, or distinct positions among them from 0. The studies
        keep their order and names, and are the whole input of the new fit. A cluster-robust fit stays robust.
        """
        self.require_positive_variances()
        chosen = _mask(rows, self.k)
        part = self._fit_to(chosen)
        studies = replace(part.studies, rows=np.arange(part.k), given_labels=part.labels, index=None)
        part = replace(part, studies=studies)
        return self._sandwich.again(part, chosen) if self._sandwich else part

    def by_maximum_likelihood(self) -> "FittedModel":
        """The same model by ML if it was fitted by REML, so that different moderators can be compared."""
        if self.method != "REML":
            return self
        self.require_refittable()
        fit = replace(self, model=self.model._replace(method="ML"))._fit_to(np.ones(self.k, dtype=bool))
        return replace(fit, omitted=self.omitted, left_out=self.left_out)

    def require_refittable(self) -> None:
        """Refuse a fit whose inference a refit to other data would not repeat."""
        if self.is_robust:
            raise InputError("This function does not apply to a cluster-robust model; pass the model itself.")

    def require_positive_variances(self) -> None:
        """Refuse a fit that takes some sampling variances as 0, for a method that divides by them."""

    def refusal(self, purpose: str, advice: str = "") -> InputError:
        """The error for something that this kind of model cannot do."""
        kind = self.title if self.from_counts else self.title.lower()  # Those methods bear people's names.
        return InputError(f"{purpose} is not available for the {kind}. {advice}".strip())

    def to_frame(self) -> "pd.DataFrame":
        """One row for each coefficient."""
        return frame(self._columns(), self.names)

    __str__ = for_stdout


def _mask(rows: ArrayLike, k: int) -> Bools:
    """Which of `k` studies a mask or a list of positions chooses."""
    given = np.asarray(rows)
    positions: Ints = np.flatnonzero(given) if given.dtype == bool and given.shape == (k,) else given
    chosen = np.isin(np.arange(k), positions)
    if positions.dtype.kind not in "iu" or not 0 < chosen.sum() == positions.size:
        raise InputError(
            Argument("rows"), f" must choose one or more of the {k} studies, by a mask or distinct positions."
        )
    return chosen
