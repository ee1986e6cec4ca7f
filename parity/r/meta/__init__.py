"""Twins of the R package meta. Its defaults differ from metafor's, and the twins keep them."""

from parity.r.meta._blup import blup
from parity.r.meta._bubble import bubble
from parity.r.meta._drapery import drapery
from parity.r.meta._forest import forest
from parity.r.meta._funnel import funnel, setvals
from parity.r.meta._helpers import (
    VE2logVR,
    asin2ir,
    asin2p,
    backtransf,
    ci,
    cor2z,
    logit2p,
    logVR2VE,
    p2asin,
    p2logit,
    weights,
    z2cor,
)
from parity.r.meta._metabias import metabias
from parity.r.meta._metabin import metabin
from parity.r.meta._metacont import metacont, metamean
from parity.r.meta._metacor import metacor
from parity.r.meta._metagen import metagen
from parity.r.meta._metainc import metainc
from parity.r.meta._metainf import metacum, metainf
from parity.r.meta._metaprop import metaprop, metarate
from parity.r.meta._metareg import metareg
from parity.r.meta._scatter import baujat, labbe, radial
from parity.r.meta._settings import gs, settings_meta
from parity.r.meta._summary import summary
from parity.r.meta._trimfill import trimfill
from parity.r.meta._update import update

__all__ = [
    "VE2logVR",
    "asin2ir",
    "asin2p",
    "backtransf",
    "baujat",
    "blup",
    "bubble",
    "ci",
    "cor2z",
    "drapery",
    "forest",
    "funnel",
    "gs",
    "labbe",
    "logVR2VE",
    "logit2p",
    "metabias",
    "metabin",
    "metacont",
    "metacor",
    "metacum",
    "metagen",
    "metainc",
    "metainf",
    "metamean",
    "metaprop",
    "metarate",
    "metareg",
    "p2asin",
    "p2logit",
    "radial",
    "settings_meta",
    "setvals",
    "summary",
    "trimfill",
    "update",
    "weights",
    "z2cor",
]


def __dir__() -> list[str]:
    return __all__
