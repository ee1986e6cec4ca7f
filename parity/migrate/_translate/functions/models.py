"""R's linear models and its classical tests."""

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions import selecting
from parity.migrate._translate.functions.vectors import keywords
from parity.migrate._translate.table import Dots, arguments_of, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import BaseResult, Node

_PARTS = {"coef": "coefficients", "fitted": "fitted.values", "df.residual": "df.residual"}
GENERICS = (
    *_PARTS,
    "summary",
    "confint",
    "anova",
    "residuals",
    "predict",
    "vcov",
    "AIC",
    "BIC",
    "nobs",
    "logLik",
)


def _in_one_frame(t: Translator, formula: Node, data: Py | None) -> tuple[str, Py]:
    """The source of a formula, and a frame that has all of its variables. `d$x` becomes `x`."""
    if not formula.is_operator("~"):
        if data is None:
            raise UnsupportedError("its formula is computed, and has no `data`")
        return t.translate(formula).source, data
    added: dict[str, Py] = {}

    def plain(node: Node) -> Node:
        is_column = node.kind == "name" and data is not None and node.value in (".", *data.value)
        if is_column or node.kind not in ("name", "subscript"):
            return node._replace(parts=tuple(map(plain, node.parts)))
        value = t.translate(node).simplest
        if value.is_scalar:
            raise UnsupportedError(f"its formula uses the constant `{node}`")
        name = node.value if node.kind == "name" else node.parts[1].value if node.value == "$" else "x"
        while (name in added and added[name].source != value.source) or (data and name in data.value):
            name += "_"
        added[name] = value
        return Node("name", name)

    text = repr(str(plain(formula)))
    columns = f"{{{', '.join(f'{name!r}: {x.array}' for name, x in added.items())}}}"
    if data is None:
        return text, t.py(f"pd.DataFrame({columns})")
    return text, t.py(f"{data}.assign(**{columns})") if added else data


def _model(
    t: Translator, formula: Node, data: Py | None, subset: Node | None, weights: Node | None
) -> tuple[str, str]:
    """The source of a model's formula, and that of its data and its weights."""
    if data is not None and subset is not None:
        data = selecting.rows_where(t, data, [subset])
    elif subset is not None:
        raise UnsupportedError("a model has no translation with `subset` and no `data`")
    text, frame = _in_one_frame(t, formula, data)
    given = weights and (t.within(data) if data else t).translate(weights)
    return text, f"{frame}{keywords(weights=given)}"


@translates("lm")
def _lm(
    t: Translator,
    formula: Node,
    data: Py | None = None,
    subset: Node | None = None,
    weights: Node | None = None,
) -> str:
    return "base.lm({}, {})".format(*_model(t, formula, data, subset, weights))


@translates("glm")
def _glm(
    t: Translator,
    formula: Node,
    family: Node | None = None,
    data: Py | None = None,
    weights: Node | None = None,
    subset: Node | None = None,
) -> str:
    """The family is written as `binomial`, `"binomial"` or `binomial(link = "logit")`."""
    text, rest = _model(t, formula, data, subset, weights)
    name = "gaussian" if family is None else str(family.value).rpartition(":")[2]
    link = "".join(f", link={part.value!r}" for part in (family.parts if family else ()))
    return f"base.glm({text}, {name!r}, {rest}{link})"


@translates("aov")
def _aov(t: Translator, formula: Node, data: Py | None = None) -> str:
    return "base.aov({}, {})".format(*_in_one_frame(t, formula, data))


@translates("TukeyHSD")
def _tukey(t: Translator, x: Py, *, conf_level: Py | None = None) -> str:
    return f"base.TukeyHSD({x}{keywords(conf_level=conf_level)})"


@translates("confusionMatrix")
def _confusion_matrix(
    t: Translator, data: Py, reference: Py | None = None, positive: Py | None = None, *, mode: str = ""
) -> str:
    """`mode` only chooses what R prints."""
    return f"caret.confusionMatrix({data}{keywords(reference=reference, positive=positive)})"


@translates("leveneTest")
def _levene(t: Translator, y: Node, data: Py | None = None, center: Node | None = None) -> str:
    """car's test is the analysis of variance of the distances from each group's centre."""
    if data is None or not data.is_table or not y.is_operator("~") or y.parts[1].is_operator("*"):
        raise UnsupportedError("`leveneTest` has a translation for a formula with one factor")
    values, groups = (t.within(data).translate(part) for part in y.parts)
    both = f"pd.DataFrame({{'y': {values.array}, 'group': {groups.factor.array}}})"
    centres = f"x.groupby('group', observed=True)['y'].transform({center.value if center else 'median'!r})"
    fit = f"base.lm('y ~ group', {both}.assign(y=lambda x: abs(x['y'] - {centres})))"
    return f"base.anova({fit})[['Df', 'F value', 'Pr(>F)']]"


def _test(name: str) -> None:
    @translates(name)
    def spelling(t: Translator, arguments: Dots, *, data: Py | None = None) -> str:
        sources, frame = list[str](), None
        if (
            data is None
            and [label for label, _ in arguments[1:2]] == [""]
            and arguments[0][1].is_operator("~")
        ):
            data, arguments = t.translate(arguments[1][1]), [arguments[0], *arguments[2:]]
        for label, node in arguments:
            if node.is_operator("~") and name == "cor.test":  # Its formula is `~ x + y`.
                sources += [str((t.within(data) if data else t).translate(x)) for x in node.parts[0].parts]
            elif node.is_operator("~"):
                text, frame = _in_one_frame(t, node, data)
                sources.insert(0, text)
            elif name == "ks.test" and node.kind == "name" and node.value == "pnorm":
                sources.append("'pnorm'")
            elif name == "ks.test" and label in ("mean", "sd"):
                sources.append(str(t.translate(node)))
            elif label not in ("use", "na.rm"):  # R's tests take these, and ignore them.
                sources.append(f"{label.replace('.', '_')}{'=' * bool(label)}{t.translate(node)}")
        return f"base.{name.replace('.', '_')}({', '.join(sources)}{keywords(data=frame)})"


for _name in ("t", "wilcox", "kruskal", "cor", "chisq", "mcnemar", "shapiro", "binom"):
    _test(f"{_name}.test")
for _name in ("fisher", "prop", "var", "bartlett", "friedman", "ks", "pairwise.t"):
    _test(f"{_name}.test")


def is_model(t: Translator, node: Node) -> bool:
    """Whether this is a linear model, or its summary."""
    try:
        return isinstance(t.translate(node).value, BaseResult)
    except UnsupportedError:
        return False


def method(t: Translator, name: str, call: Node) -> Py:
    """What one of the `GENERICS` gives for a linear model."""
    x = t.translate(call.parts[0])
    if name in _PARTS and len(call.parts) == 1:
        part = t.py(f"{x}[{_PARTS[name]!r}]")
        return t.py(part.source, is_matrix=part.is_table)
    if name == "nobs":
        return t.py(f"len({x}['residuals'])")
    others = (f", {label}{'=' * bool(label)}{t.translate(node)}" for label, node in arguments_of(call)[1:])
    found = t.py(f"base.{name}({x}{''.join(others)})")
    return t.py(found.source, is_matrix=found.is_table and name not in ("anova", "summary"))


@translates("confint.default")
def _wald_limits(t: Translator, object: Py, *, level: Py | None = None) -> Py:
    return t.py(f"base.confint_default({object}{keywords(level=level)})", is_matrix=True)


@translates("reformulate")
def _reformulate(t: Translator, termlabels: Py, response: Py | None = None, intercept: bool = True) -> str:
    terms = termlabels if termlabels.is_scalar else f"' + '.join({termlabels})"
    start = "'~ '" if response is None else f"{response} + ' ~ '"
    return f"{start} + {terms}" + ("" if intercept else " + ' - 1'")


@translates("tidy")
def _tidy(t: Translator, x: Py, *, conf_int: bool = False, exponentiate: bool = False) -> str:
    """broom's table of a classical test, of a linear model, of one of metafor's, or of psych's kappas."""
    if isinstance(x.value, BaseResult) and "method" in x.value:
        return f"{x}.to_frame()"
    if x.is_result and "confid" in x.value:
        limits = {"estimate": "estimate", "lower": "conf.low", "upper": "conf.high"}
        table = f"{x}['confid'][{list(limits)}].rename(columns={limits})"
        return f"{table}.set_axis(['unweighted', 'weighted']).reset_index(names='type')"
    if isinstance(x.value, BaseResult) and "coefficients" in x.value and not (conf_int and exponentiate):
        columns = ["estimate", "std.error", "statistic", "p.value"]
        table = f"base.summary({x})['coefficients'].set_axis({columns}, axis=1)"
        table += ".assign(estimate=lambda x: np.exp(x['estimate']))" * exponentiate
        joined = f".join(base.confint({x}).set_axis(['conf.low', 'conf.high'], axis=1))"
        return f"{table}{joined * conf_int}.reset_index(names='term')"
    if exponentiate or not (x.is_name and x.is_result and "beta" in x.value):
        raise UnsupportedError(
            "`tidy` has a translation for tests, `lm` and `glm`, and for a variable with a model of metafor"
        )
    parts = {"std.error": "se", "statistic": "zval", "p.value": "pval"}
    parts |= {"conf.low": "ci.lb", "conf.high": "ci.ub"} if conf_int else {}
    intercept = {"intrcpt": "overall" if x.value["int.only"] else "intercept"}
    start = (
        f"'term': {x}['beta'].rename({intercept}).index, 'type': 'summary', 'estimate': np.ravel({x}['beta'])"
    )
    return f"pd.DataFrame({{{start}, {', '.join(f'{new!r}: {x}[{old!r}]' for new, old in parts.items())}}})"


def _glance_at_studies(x: Py) -> str:
    """broom's row for a model of metafor, with those statistics that the model has."""
    parts = {"i.squared": "I2", "h.squared": "H2", "tau.squared": "tau2", "tau.squared.se": "se.tau2"}
    parts |= {
        "cochran.qe": "QE",
        "p.value.cochran.qe": "QEp",
        "cochran.qm": "QM",
        "p.value.cochran.qm": "QMp",
    }
    own = ", ".join(f"{new!r}: {x}[{old!r}]" for new, old in parts.items() if old in x.value)
    likelihood = "REML" if x.value["method"] == "REML" else "ML"
    fit = f"**{x}['fit.stats'][{likelihood!r}].rename({{'ll': 'logLik', 'dev': 'deviance'}})"
    return f"pd.DataFrame([{{{own}, 'df.residual': {x}['k'] - {x}['p'], {fit}, 'nobs': {x}['k']}}])"


@translates("glance")
def _glance(t: Translator, x: Py) -> str:
    """broom's row on how well a linear model fits."""
    if x.is_name and x.is_result and "QE" in x.value:
        return _glance_at_studies(x)
    if not (x.is_name and isinstance(x.value, BaseResult) and "fstatistic" in dir(x.value.native)):
        raise UnsupportedError("`glance` has a translation for a variable with a result of `lm`")
    tests = f"base.summary({x})"
    row = {name: f"{tests}[{name!r}]" for name in ("r.squared", "adj.r.squared", "sigma")}
    f = f"{tests}['fstatistic']"
    row |= {"statistic": f"{f}['value']", "p.value": f"stats.f.sf(*{f})", "df": f"{f}['numdf']"}
    row |= {name: f"base.{name}({x})" for name in ("logLik", "AIC", "BIC")}
    row |= {"deviance": f"{tests}['sigma'] ** 2 * {x}['df.residual']", "df.residual": f"{x}['df.residual']"}
    row["nobs"] = f"len({x}['residuals'])"
    return f"pd.DataFrame([{{{', '.join(f'{name!r}: {source}' for name, source in row.items())}}}])"
