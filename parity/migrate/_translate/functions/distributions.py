"""Probabilities, quantiles and densities, and the adjustment of p-values."""

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.table import Dots, matched, translates
from parity.migrate._translate.translator import Translator

# SciPy's name for each of R's, and R's parameters in the order in which both take them.
_DISTRIBUTIONS = {
    "norm": ("norm", "mean sd"),
    "t": ("t", "df ncp"),
    "chisq": ("chi2", "df ncp"),
    "f": ("f", "df1 df2 ncp"),
    "beta": ("beta", "shape1 shape2"),
    "binom": ("binom", "size prob"),
    "pois": ("poisson", "lambda"),
}
_NONCENTRAL = {"t": "nct", "chi2": "ncx2", "f": "ncf"}
_FIRST_ARGUMENT = {"p": "q", "q": "p", "d": "x"}


def _distribution(name: str, kind: str) -> None:
    @translates(kind + name)
    def spelling(t: Translator, arguments: Dots, *, lower_tail: bool = True) -> str:
        family, shape = _DISTRIBUTIONS[name]
        parameters = [_FIRST_ARGUMENT[kind], *shape.split()]
        given, left = matched(arguments, parameters)
        if left:
            raise UnsupportedError(f"`{kind}{name}` has no translation with these arguments")
        density = "pmf" if name in ("binom", "pois") else "pdf"
        method = {"p": ("sf", "cdf"), "q": ("isf", "ppf"), "d": (density, density)}[kind][lower_tail]
        keywords = {"mean": "loc=", "sd": "scale="}
        values = (f"{keywords.get(x, '')}{t.translate(given[x]).simplest}" for x in parameters if x in given)
        return f"stats.{_NONCENTRAL[family] if 'ncp' in given else family}.{method}({', '.join(values)})"


for _name in _DISTRIBUTIONS:
    for _kind in _FIRST_ARGUMENT:
        _distribution(_name, _kind)


@translates("p.adjust")
def _adjusted(t: Translator, p: Py, method: str = "holm") -> str:
    return f"base.p_adjust({p.flat}, {method!r})"
