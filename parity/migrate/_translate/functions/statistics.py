"""Mathematical functions, and summaries of values."""

from parity.errors import UnsupportedError
from parity.migrate._translate import conditions
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions.operators import numbers
from parity.migrate._translate.table import Dots, NotNeededError, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node

ELEMENTWISE = {
    name: f"np.{name}" for name in ("abs", "sqrt", "exp", "log2", "log10", "log1p", "expm1", "floor")
}
ELEMENTWISE |= {name: f"np.{name}" for name in ("sign", "trunc", "sin", "cos", "tan", "tanh")}
ELEMENTWISE |= {"ceiling": "np.ceil", "asin": "np.arcsin", "acos": "np.arccos", "atan": "np.arctan"}
ELEMENTWISE |= {
    "atanh": "np.arctanh",
    "is.finite": "np.isfinite",
    "is.infinite": "np.isinf",
    "is.nan": "np.isnan",
}
ELEMENTWISE |= {"plogis": "special.expit", "qlogis": "special.logit"}
ELEMENTWISE |= {"logistic": "special.expit", "logit": "special.logit", "inv.logit": "special.expit"}
ELEMENTWISE |= {"gamma": "special.gamma", "lgamma": "special.gammaln", "factorial": "special.factorial"}
ELEMENTWISE |= {
    "fisherz": "np.arctanh",
    "fisherz2r": "np.tanh",
    "FisherZ": "np.arctanh",
    "FisherZInv": "np.tanh",
}
SUMMARIES = {"mean": "mean", "median": "median", "sum": "sum", "prod": "prod", "sd": "std", "var": "var"}
SUMMARIES |= {"min": "min", "max": "max"}


def _elementwise(name: str) -> None:
    @translates(name)
    def spelling(t: Translator, x: Py) -> Py:
        return t.py(f"{ELEMENTWISE[name]}({x if x.is_matrix else numbers(x)})", is_matrix=x.is_matrix)


def _summary(name: str) -> None:
    @translates(name)
    def spelling(t: Translator, values: Dots, *, na_rm: bool = False) -> str:
        """pandas skips what is missing, and R does so only if asked."""
        if any(label not in ("", "x") for label, _ in values) or (
            len(values) > 1 and name not in ("min", "max", "sum")
        ):
            raise UnsupportedError(f"`{name}` has no translation with these arguments")
        x = t.translate(
            Node("call", "c", tuple(node for _, node in values)) if len(values) > 1 else values[0][1]
        )
        if name == "var" and x.flat is not x.vector and x.vector.value.ndim == 2:
            return f"np.cov({x}, rowvar=False)"
        x = x.flat
        if x.is_series and x.is_logical and name in ("sum", "mean"):  # A count, or a share.
            if conditions.is_never_missing(values[0][1]) or (na_rm and name == "sum"):
                return f"{conditions.where(t, values[0][1]).flat}.{name}()"
            if x.value.dtype == "boolean":
                return f"{x}.{name}({'' if na_rm else 'skipna=False'})"
        if x.is_text and name in ("min", "max"):
            return f"{x.factor}.cat.categories[{0 if name == 'min' else -1}]"
        if x.is_series and not x.is_text:
            return f"{numbers(x)}.{SUMMARIES[name]}({'' if na_rm else 'skipna=False'})"
        return f"np.{'nan' * na_rm}{SUMMARIES[name]}({numbers(x)}{', ddof=1' * (name in ('sd', 'var'))})"


def _by_margin(name: str, method: str, axis: int) -> None:
    @translates(name)
    def spelling(t: Translator, x: Py, na_rm: bool = False) -> str:
        if x.is_table:
            return f"{x}.{method}(axis={axis}{'' if na_rm else ', skipna=False'})"
        return f"np.{'nan' * na_rm}{method}({x}, axis={axis})"


for _name in ELEMENTWISE:
    _elementwise(_name)
for _name in SUMMARIES:
    _summary(_name)
for _name, _method in (("Means", "mean"), ("Sums", "sum")):
    _by_margin(f"row{_name}", _method, 1)
    _by_margin(f"col{_name}", _method, 0)


@translates("log")
def _log(t: Translator, x: Py, base: Py | None = None) -> str:
    return f"np.log({numbers(x)})" + ("" if base is None else f" / np.log({base})")


@translates("round")
def _round(t: Translator, x: Py, digits: Py | None = None) -> Py:
    """NumPy scales a number first, and so takes 9.35 for a tie, where R does not."""
    return x.like(f"np.round({x})" if digits is None else f"base.round({x}, {digits})")


@translates("dfround")
def _dfround(t: Translator, x: Py, digits: int) -> Py:
    """metafor rounds the columns that hold numbers."""
    return x.like(f"{x}.assign(**base.round({x}.select_dtypes('number'), {digits}))")


@translates("pmin")
def _pmin(t: Translator, x: Py, y: Py, *, na_rm: bool = False) -> str:
    return "np.{}({}, {})".format("fmin" if na_rm else "minimum", *conditions.paired(x, y))


@translates("pmax")
def _pmax(t: Translator, x: Py, y: Py, *, na_rm: bool = False) -> str:
    return "np.{}({}, {})".format("fmax" if na_rm else "maximum", *conditions.paired(x, y))


@translates("cumsum")
def _cumsum(t: Translator, x: Py) -> str:
    return f"np.cumsum({numbers(x).array})"


@translates("diff")
def _diff(t: Translator, x: Py) -> str:
    return f"np.diff({x})"


@translates("any")
def _any(t: Translator, x: Node, *, na_rm: bool = False) -> str:
    return f"np.any({conditions.where(t, x)})"


@translates("all")
def _all(t: Translator, x: Node, *, na_rm: bool = False) -> str:
    return f"not np.any({conditions.where(t, x, truth=False)})"


@translates("range")
def _range(t: Translator, x: Py, *, na_rm: bool = False) -> str:
    return f"np.array([np.{'nan' * na_rm}min({x.flat.array}), np.{'nan' * na_rm}max({x.flat.array})])"


@translates("quantile")
def _quantile(t: Translator, x: Py, probs: Py | None = None, na_rm: bool = False, names: bool = True) -> str:
    return f"np.{'nan' * na_rm}quantile({x.flat}, {probs or '[0, 0.25, 0.5, 0.75, 1]'})"


@translates("fivenum")
def _five_numbers(t: Translator, x: Py, na_rm: bool = True) -> str:
    """Tukey's hinges are the medians of the two halves, each with the middle value."""
    halves = "x[0], np.median(x[:(len(x) + 1) // 2]), np.median(x), np.median(x[len(x) // 2:]), x[-1]"
    return f"(lambda x: np.array([{halves}]))(np.sort({x.series}.dropna()))"


@translates("IQR")
def _interquartile_range(t: Translator, x: Py, na_rm: bool = False) -> str:
    return f"stats.iqr({x.flat}{', nan_policy=' + repr('omit') if na_rm else ''})"


@translates("cov")
def _covariance(t: Translator, x: Py, y: Py | None = None) -> str:
    return f"np.cov({x}, rowvar=False)" if y is None else f"np.cov({x}, {y})[0, 1]"


@translates("choose")
def _choose(t: Translator, n: Py, k: Py) -> str:
    return f"special.comb({n}, {k})"


@translates("mad")
def _median_deviation(t: Translator, x: Py, *, constant: float = 1.4826, na_rm: bool = False) -> str:
    return (
        f"{constant} * stats.median_abs_deviation({x.flat}{', nan_policy=' + repr('omit') if na_rm else ''})"
    )


@translates("skew")
def _skewness(t: Translator, x: Py, na_rm: bool = True) -> str:
    """psych's default, which divides by the deviation with n - 1."""
    return f"{x.series}.pipe(lambda x: (((x - x.mean()) / x.std()) ** 3).mean())"


@translates("kurtosi")
def _kurtosis(t: Translator, x: Py, na_rm: bool = True) -> str:
    return f"{x.series}.pipe(lambda x: (((x - x.mean()) / x.std()) ** 4).mean() - 3)"


@translates("std.error")
def _standard_error(t: Translator, x: Py, na_rm: bool = True) -> str:
    """plotrix leaves out what is missing, whatever it is told."""
    return f"{x.series}.sem()"


@translates("weighted.mean")
def _weighted_mean(t: Translator, x: Py, w: Py, *, na_rm: bool = False) -> str:
    if na_rm:
        return f"np.ma.average(np.ma.masked_invalid({x.array}), weights={w.array})"
    return f"np.average({x}, weights={w})"


@translates("cor")
def _cor(t: Translator, x: Py, y: Py | None = None, use: str = "everything", method: str = "pearson") -> str:
    options = "" if method == "pearson" else f"method={method!r}"
    skips = use.startswith(("pairwise", "complete"))
    if y is None:
        table = x.source if x.is_table else f"pd.DataFrame({x})"
        if skips:
            return f"({table}){'.dropna()' * use.startswith('complete')}.corr({options})"
        return f"({table}).pipe(lambda x: x.corr({options + ', ' * bool(options)}min_periods=len(x)))"
    x, y = (v.to(f"{v}.iloc[:, 0]") if v.is_table and v.value.shape[1] == 1 else v for v in (x, y))
    if x.is_table or y.is_table:
        both = t.py(
            f"pd.concat([pd.DataFrame({x}), pd.DataFrame({y}).set_axis(pd.DataFrame({x}).index)], axis=1)"
        )
        width = f"{x}.shape[1]" if x.is_table else "1"
        return f"{_cor(t, both, None, use, method)}.iloc[:{width}, {width}:]"
    if not skips and method == "pearson":
        return f"np.corrcoef({x}, {y})[0, 1]"
    pair = f"pd.DataFrame({{'x': {x.array}, 'y': {y.array}}})"
    return f"{pair}.corr({options}{'' if skips else f', min_periods=len({x})'}).iloc[0, 1]"


@translates("scale")
def _scale(t: Translator, x: Py, center: bool = True, scale: bool = True) -> str:
    if not center:
        raise UnsupportedError("`scale` has no translation without `center`")
    return f"{x if x.is_table else x.series}.pipe(lambda x: (x - x.mean()){' / x.std()' * scale})"


@translates("summary")
def _describe(t: Translator, x: Py) -> str:
    if x.is_frame and x.value.select_dtypes("number").size:
        return f"{x}.select_dtypes('number').describe().loc[['min', '25%', '50%', 'mean', '75%', 'max']]"
    if x.is_frame or x.is_text:
        raise NotNeededError("It only looks at the data.")
    if x.is_factor:
        return f"{x.series}.value_counts(sort=False)"
    if x.is_list:
        raise UnsupportedError("`summary` has no translation for a list")
    numbers = f"{x.series}.describe()[['min', '25%', '50%', 'mean', '75%', 'max']]"
    missing = f"pd.Series({{'missing': {x.series}.isna().sum()}})"
    return f"pd.concat([{numbers}, {missing}])" if x.series.value.hasnans else numbers
