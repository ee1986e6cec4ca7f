"""What the other packages may use of `parity.r`, beside its public names."""

from parity.r._base.result import BaseResult
from parity.r._base.variance_analysis import TukeyComparisons
from parity.r._data.names import make_names, tibble_names
from parity.r._language.evaluation import lookup
from parity.r._language.formulas import model_matrix, updated
from parity.r._language.functions import FUNCTIONS, OPERATORS
from parity.r._language.multinomial import uniform_counts
from parity.r._language.random_stream import STREAM, seed_behind
from parity.r._language.syntax import EMPTY, Node, parse, parse_statement
from parity.r._language.vectors import factor_codes, is_logical, is_text, texts
from parity.r._objects.twin import RList
from parity.r.clubSandwich._vcovCR import VcovCR
from parity.r.metafor._effect_arguments import R_NAMES

__all__ = [
    "EMPTY",
    "FUNCTIONS",
    "OPERATORS",
    "R_NAMES",
    "STREAM",
    "BaseResult",
    "Node",
    "RList",
    "TukeyComparisons",
    "VcovCR",
    "factor_codes",
    "is_logical",
    "is_text",
    "lookup",
    "make_names",
    "model_matrix",
    "parse",
    "parse_statement",
    "seed_behind",
    "texts",
    "tibble_names",
    "uniform_counts",
    "updated",
]
