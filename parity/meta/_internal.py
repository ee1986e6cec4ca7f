"""What the other packages may use of `parity.meta`, beside its public names."""

from parity.meta._data.columns import Columns
from parity.meta._data.design import MAX_COLUMNS, Factor, NamedColumns, check_width, design_columns
from parity.meta._data.studies import (
    Studies,
    StudyAt,
    check_aligned,
    complete_studies,
    numbers,
    redundant_columns,
    vector,
)
from parity.meta._diagnostics.asymmetry import kendall_test, slope_test, standardized_effects
from parity.meta._diagnostics.coordinates import (
    baujat_points,
    conditional_likelihoods,
    counts_behind,
    group_outcomes,
    normal_likelihoods,
    normal_scores,
    residual_envelope,
)
from parity.meta._diagnostics.influence import hat_matrix, residual_covariance
from parity.meta._diagnostics.refits import (
    clusters_of,
    grouping,
    groups_in_fit,
    refits_cumulatively,
    refits_without,
)
from parity.meta._diagnostics.selection import (
    LARGEST_DELTA,
    SMOOTH_SELECTIONS,
    Alternative,
    SelectionFamily,
    SelectionLikelihood,
    step_function,
    study_pvalues,
)
from parity.meta._diagnostics.small_studies import (
    begg_score,
    efficient_scores,
    pooled_logit_variance,
    schwarzer_score,
)
from parity.meta._diagnostics.subsets import pool_subsets
from parity.meta._diagnostics.trim_and_fill import ESTIMATORS, fill, trim
from parity.meta._effect_sizes import formulas, means, single_studies, tables, transforms
from parity.meta._effect_sizes.aggregation import (
    assumed_covariances,
    combine,
    in_order_of_occurrence,
)
from parity.meta._effect_sizes.counts import PAIRS, ZeroRule, adjusted
from parity.meta._effect_sizes.measures import MEASURES, RATES, TABLE, FormulaOptions
from parity.meta._effect_sizes.quantiles import FiveNumbers, mean_from_quantiles, sd_from_quantiles
from parity.meta._effect_sizes.quantity import EFFECT, Effects, Quantity
from parity.meta._effect_sizes.sizes import checked_columns, compute
from parity.meta._effect_sizes.wald import variance_of_report, warn_if_lopsided
from parity.meta._inference.clusters import shared_across, split_term
from parity.meta._inference.estimates import FitStatistics
from parity.meta._inference.hypotheses import (
    ADJUSTMENTS,
    adjusted_pvalues,
    compare_likelihoods,
    contrast_statistic,
)
from parity.meta._inference.matrix_regression import from_lower_triangle, from_z_scale, regress
from parity.meta._inference.permutation import checked_count, count_permutations, exact_test, random_test
from parity.meta._inference.pooled_mean import between_study_share, h_interval, kenward_roger, q_about
from parity.meta._inference.prediction import shrinkage
from parity.meta._inference.robust import ASSUMED_CORRELATION, fit_dependent
from parity.meta._inference.sandwich import Estimator, sandwich
from parity.meta._inference.subgroups import between_subgroups
from parity.meta._models.common_effect import METHODS as COMMON_EFFECTS
from parity.meta._models.common_effect import cochran_rate_ratio, cochran_test
from parity.meta._models.glmm.fitting import complete_rows, pool_counts
from parity.meta._models.glmm.structure import Structure
from parity.meta._models.mantel_haenszel import MH_MEASURES, pool_tables
from parity.meta._models.multilevel.blocks import Blocks
from parity.meta._models.multilevel.components import intercept_variances
from parity.meta._models.multilevel.dependence import (
    contrast_correlations,
    contrasted,
    first_indefinite,
    outcome_correlations,
    scaled,
)
from parity.meta._models.multilevel.estimation import fit_terms
from parity.meta._models.multilevel.likelihood import UndeterminedError
from parity.meta._models.multilevel.random_effect import (
    among,
    holding,
    holding_intercepts,
    nested_in,
    with_levels,
    with_relatedness,
    with_slopes,
)
from parity.meta._models.multilevel.result import containment_df
from parity.meta._models.multilevel.sampling import (
    MatrixLike,
    SamplingErrors,
    is_matrix,
    square_matrix,
    symmetric_part,
    weight_matrix,
)
from parity.meta._models.multilevel.terms import STRUCTURES, UNEQUAL_VARIANCES, UNSTRUCTURED, Term
from parity.meta._models.univariate.fitting import checked_model, fit_studies, sampling_variances
from parity.meta._models.univariate.solver import Model, heterogeneity_shares
from parity.meta._models.univariate.tau2 import EQUAL_EFFECTS, NEED_WEIGHTS
from parity.meta._models.univariate.zero_variances import fit_allowing_zeros
from parity.meta._reliability.coefficients import COEFFICIENTS

__all__ = [
    "ADJUSTMENTS",
    "ASSUMED_CORRELATION",
    "COEFFICIENTS",
    "COMMON_EFFECTS",
    "EFFECT",
    "EQUAL_EFFECTS",
    "ESTIMATORS",
    "LARGEST_DELTA",
    "MAX_COLUMNS",
    "MEASURES",
    "MH_MEASURES",
    "NEED_WEIGHTS",
    "PAIRS",
    "RATES",
    "SMOOTH_SELECTIONS",
    "STRUCTURES",
    "TABLE",
    "UNEQUAL_VARIANCES",
    "UNSTRUCTURED",
    "Alternative",
    "Blocks",
    "Columns",
    "Effects",
    "Estimator",
    "Factor",
    "FitStatistics",
    "FiveNumbers",
    "FormulaOptions",
    "MatrixLike",
    "Model",
    "NamedColumns",
    "Quantity",
    "SamplingErrors",
    "SelectionFamily",
    "SelectionLikelihood",
    "Structure",
    "Studies",
    "StudyAt",
    "Term",
    "UndeterminedError",
    "ZeroRule",
    "adjusted",
    "adjusted_pvalues",
    "among",
    "assumed_covariances",
    "baujat_points",
    "begg_score",
    "between_study_share",
    "between_subgroups",
    "check_aligned",
    "check_width",
    "checked_columns",
    "checked_count",
    "checked_model",
    "clusters_of",
    "cochran_rate_ratio",
    "cochran_test",
    "combine",
    "compare_likelihoods",
    "complete_rows",
    "complete_studies",
    "compute",
    "conditional_likelihoods",
    "containment_df",
    "contrast_correlations",
    "contrast_statistic",
    "contrasted",
    "count_permutations",
    "counts_behind",
    "design_columns",
    "efficient_scores",
    "exact_test",
    "fill",
    "first_indefinite",
    "fit_allowing_zeros",
    "fit_dependent",
    "fit_studies",
    "fit_terms",
    "formulas",
    "from_lower_triangle",
    "from_z_scale",
    "group_outcomes",
    "grouping",
    "groups_in_fit",
    "h_interval",
    "hat_matrix",
    "heterogeneity_shares",
    "holding",
    "holding_intercepts",
    "in_order_of_occurrence",
    "intercept_variances",
    "is_matrix",
    "kendall_test",
    "kenward_roger",
    "mean_from_quantiles",
    "means",
    "nested_in",
    "normal_likelihoods",
    "normal_scores",
    "numbers",
    "outcome_correlations",
    "pool_counts",
    "pool_subsets",
    "pool_tables",
    "pooled_logit_variance",
    "q_about",
    "random_test",
    "redundant_columns",
    "refits_cumulatively",
    "refits_without",
    "regress",
    "residual_covariance",
    "residual_envelope",
    "sampling_variances",
    "sandwich",
    "scaled",
    "schwarzer_score",
    "sd_from_quantiles",
    "shared_across",
    "shrinkage",
    "single_studies",
    "slope_test",
    "split_term",
    "square_matrix",
    "standardized_effects",
    "step_function",
    "study_pvalues",
    "symmetric_part",
    "tables",
    "transforms",
    "trim",
    "variance_of_report",
    "vector",
    "warn_if_lopsided",
    "weight_matrix",
    "with_levels",
    "with_relatedness",
    "with_slopes",
]
