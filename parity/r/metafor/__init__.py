"""Twins of the R package metafor."""

from parity.r.metafor._addpoly import addpoly
from parity.r.metafor._aggregate import aggregate
from parity.r.metafor._aggregate import aggregate as aggregate_escalc
from parity.r.metafor._anova import anova
from parity.r.metafor._as_data_frame import as_data_frame
from parity.r.metafor._baujat import baujat
from parity.r.metafor._blup import blup, ranef
from parity.r.metafor._confint import confint
from parity.r.metafor._conversions import conv_wald, replmiss
from parity.r.metafor._cumul import cumul
from parity.r.metafor._escalc import escalc
from parity.r.metafor._extractors import coef, df_residual, fitted, model_matrix, nobs, se, vcov
from parity.r.metafor._fitstats import AIC, BIC, deviance, fitstats, logLik
from parity.r.metafor._forest import forest
from parity.r.metafor._formatters import fmtp, fmtx
from parity.r.metafor._fsn import fsn
from parity.r.metafor._funnel import funnel
from parity.r.metafor._hc import hc
from parity.r.metafor._influence import cooks_distance, dfbetas, hatvalues, influence
from parity.r.metafor._labbe import labbe
from parity.r.metafor._leave1out import leave1out
from parity.r.metafor._llplot import llplot
from parity.r.metafor._matreg import matreg
from parity.r.metafor._permutest import permutest
from parity.r.metafor._plot import plot
from parity.r.metafor._predict import predict
from parity.r.metafor._profile import profile
from parity.r.metafor._qqnorm import qqnorm
from parity.r.metafor._radial import radial
from parity.r.metafor._radial import radial as galbraith
from parity.r.metafor._ranktest import ranktest
from parity.r.metafor._regplot import regplot
from parity.r.metafor._regtest import regtest
from parity.r.metafor._reshaping import contrmat, to_long, to_table
from parity.r.metafor._residuals import residuals, rstandard, rstudent
from parity.r.metafor._residuals import residuals as resid
from parity.r.metafor._rma_glmm import rma_glmm
from parity.r.metafor._rma_mh import rma_mh, rma_peto
from parity.r.metafor._rma_mv import rma_mv
from parity.r.metafor._rma_uni import rma
from parity.r.metafor._rma_uni import rma as rma_uni
from parity.r.metafor._robust import robust
from parity.r.metafor._selmodel import selmodel
from parity.r.metafor._summary import summary
from parity.r.metafor._transf import (
    transf_abt,
    transf_ahw,
    transf_arcsin,
    transf_dtocles,
    transf_dtolnor_logis,
    transf_dtou3,
    transf_exp_int,
    transf_iabt,
    transf_iahw,
    transf_iarcsin,
    transf_iirft,
    transf_ilogit,
    transf_ilogit_int,
    transf_ipft,
    transf_ipft_hm,
    transf_irft,
    transf_isqrt,
    transf_lnortod_logis,
    transf_logit,
    transf_pft,
    transf_r2toz,
    transf_rtoz,
    transf_ztor,
    transf_ztor2,
    transf_ztor_int,
)
from parity.r.metafor._trimfill import trimfill
from parity.r.metafor._update import update
from parity.r.metafor._vcalc import bldiag, vcalc
from parity.r.metafor._vif import vif
from parity.r.metafor._weights import weights

__all__ = [
    "AIC",
    "BIC",
    "addpoly",
    "aggregate",
    "aggregate_escalc",
    "anova",
    "as_data_frame",
    "baujat",
    "bldiag",
    "blup",
    "coef",
    "confint",
    "contrmat",
    "conv_wald",
    "cooks_distance",
    "cumul",
    "deviance",
    "df_residual",
    "dfbetas",
    "escalc",
    "fitstats",
    "fitted",
    "fmtp",
    "fmtx",
    "forest",
    "fsn",
    "funnel",
    "galbraith",
    "hatvalues",
    "hc",
    "influence",
    "labbe",
    "leave1out",
    "llplot",
    "logLik",
    "matreg",
    "model_matrix",
    "nobs",
    "permutest",
    "plot",
    "predict",
    "profile",
    "qqnorm",
    "radial",
    "ranef",
    "ranktest",
    "regplot",
    "regtest",
    "replmiss",
    "resid",
    "residuals",
    "rma",
    "rma_glmm",
    "rma_mh",
    "rma_mv",
    "rma_peto",
    "rma_uni",
    "robust",
    "rstandard",
    "rstudent",
    "se",
    "selmodel",
    "summary",
    "to_long",
    "to_table",
    "transf_abt",
    "transf_ahw",
    "transf_arcsin",
    "transf_dtocles",
    "transf_dtolnor_logis",
    "transf_dtou3",
    "transf_exp_int",
    "transf_iabt",
    "transf_iahw",
    "transf_iarcsin",
    "transf_iirft",
    "transf_ilogit",
    "transf_ilogit_int",
    "transf_ipft",
    "transf_ipft_hm",
    "transf_irft",
    "transf_isqrt",
    "transf_lnortod_logis",
    "transf_logit",
    "transf_pft",
    "transf_r2toz",
    "transf_rtoz",
    "transf_ztor",
    "transf_ztor2",
    "transf_ztor_int",
    "trimfill",
    "update",
    "vcalc",
    "vcov",
    "vif",
    "weights",
]


def __dir__() -> list[str]:
    return __all__
