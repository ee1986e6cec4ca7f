"""What the twins lack is refused by name, and the error carries the argument."""

import pandas as pd
import pytest

from parity.errors import UnsupportedError
from parity.r import metafor

DATA = pd.DataFrame(
    {
        "yi": [0.1, 0.5, 0.3, 1.1, 0.9, 1.6],
        "vi": [0.02, 0.03, 0.02, 0.04, 0.03, 0.05],
        "dose": [1, 2, 3, 4, 5, 6],
        "arm": list("ababab"),
    }
)


def rma(**options):
    return metafor.rma("yi", "vi", **({"data": DATA} | options))


@pytest.mark.parametrize(
    ("call", "name", "argument"),
    [
        (lambda: rma(scale="~ dose"), "scale", "scale"),
        (lambda: rma(control={"tau2.min": -1}), "tau2.min", "control"),
        (lambda: rma(digits=[2, 3]), "digits", "digits"),
        (lambda: metafor.confint(rma(method="DL"), type="PL"), "PL", "type"),
        (lambda: metafor.permutest(rma(), permci=True), "permci", "permci"),
        (lambda: metafor.robust(rma(), "arm", adjust="HC3"), "adjust", "adjust"),
        (lambda: metafor.predict(rma(), newscale=1), "newscale", "newscale"),
        (lambda: metafor.confint(DATA), "DataFrame", None),
        (lambda: metafor.ranktest(rma(), subset=-1), "subset", "subset"),
        (lambda: metafor.anova(rma(mods="dose"), btt=2, X=[0, 1]), "btt", "X"),
        (lambda: metafor.fsn("yi", "vi", data=DATA, target=0.1), "target", "target"),
        (lambda: metafor.fsn("yi", "vi", data=DATA, method="DL"), "method", "method"),
        (lambda: metafor.escalc("SMD", yi=0.7, vi=0.1, n1i=5), "n1i", "n1i"),
        (lambda: metafor.rma_peto(ai=4, bi=6, ci=1, di=9, n1i=11), "n1i", "n1i"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(call, name, argument):
    with pytest.raises(UnsupportedError, match=name) as caught:
        call()
    assert caught.value.argument == argument


def test_refusals_name_what_the_user_called():
    nested = metafor.rma_mv([0.1, 0.5, 0.3], [0.02, 0.03, 0.04])
    message = r"^influence\(\) does not support a model of rma_mv\(\); it takes a model of rma\(\)\.$"
    with pytest.raises(UnsupportedError, match=message):
        metafor.influence(nested)
    with pytest.raises(UnsupportedError, match=r"^cumul\(\) does not support `collapse`"):
        metafor.cumul(metafor.rma_mh([1, 4], [9, 5], [3, 2], [9, 7]), collapse=True)
