"""What the other packages may use of `parity.agreement`, beside its public names."""

from parity.agreement import _bias as bias
from parity.agreement import _kernel as kernel
from parity.agreement import _sample_sizes as sample_sizes
from parity.agreement._categorical import cross_tables, disputes, quatto, survey
from parity.agreement._categorical.assessment import Judgement
from parity.agreement._categorical.catalogue import choose
from parity.agreement._categorical.plans import members
from parity.agreement._categorical.quatto import subject_scores
from parity.agreement._categorical.quatto_limits import ResampledS, fleiss_limits
from parity.agreement._categorical.remarks import likely_level
from parity.agreement._categorical.summary import Row, Section
from parity.agreement._delta import margins, measures, solver
from parity.agreement._delta.patterns import DeltaPatterns
from parity.agreement._kernel import Cohen, resolve_weights
from parity.agreement._kernel.disagreement import MAX_MATRIX, check_matrix
from parity.agreement._kernel.scales import SCALES, Band, band_probabilities, interpret
from parity.agreement._kernel.wald import normal_test
from parity.agreement._kernel.weights import lag_weights
from parity.agreement._measurements.result import Estimates
from parity.agreement._scores import covariance_alpha, finn_robinson, iota, pearson
from parity.agreement._scores.anova import Form, OneWay, TwoWay, batched_alpha, centred_squares, quotient
from parity.agreement._scores.f_tests import icc_row, past_the_pole
from parity.agreement._scores.gapped import suits_two_way
from parity.agreement._scores.ranks import Ranks, batched_rho, centred_ranks, friedman
from parity.agreement._scores.repeated import Repeated
from parity.agreement._scores.shrout_fleiss import six_forms
from parity.agreement._scores.subjects import rescaled

__all__ = [
    "MAX_MATRIX",
    "SCALES",
    "Band",
    "Cohen",
    "DeltaPatterns",
    "Estimates",
    "Form",
    "Judgement",
    "OneWay",
    "Ranks",
    "Repeated",
    "ResampledS",
    "Row",
    "Section",
    "TwoWay",
    "band_probabilities",
    "batched_alpha",
    "batched_rho",
    "bias",
    "centred_ranks",
    "centred_squares",
    "check_matrix",
    "choose",
    "covariance_alpha",
    "cross_tables",
    "disputes",
    "finn_robinson",
    "fleiss_limits",
    "friedman",
    "icc_row",
    "interpret",
    "iota",
    "kernel",
    "lag_weights",
    "likely_level",
    "margins",
    "measures",
    "members",
    "normal_test",
    "past_the_pole",
    "pearson",
    "quatto",
    "quotient",
    "rescaled",
    "resolve_weights",
    "sample_sizes",
    "six_forms",
    "solver",
    "subject_scores",
    "suits_two_way",
    "survey",
]
