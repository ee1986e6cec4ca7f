"""What the twins of psych and of R's models print and refuse. `parity verify` has their numbers."""

import pickle

import numpy as np
import pandas as pd
import pytest

from parity.errors import DegenerateDataWarning, InputError, LimitError, UnsupportedError
from parity.r import DescTools, base, caret, irr, psych, vcd

ITEMS = pd.DataFrame({"a": [1, 2, 4, 5, 2, 3], "b": [4, 4, 2, 1, 3, 4], "c": [2, 1, 5, 4, 2, 3]})
DOSES = pd.DataFrame({"cured": [0, 0, 1, 0, 1, 1], "dose": [1, 2, 3, 4, 5, 6], "arm": list("aabbcc")})


def test_alpha_prints_each_of_its_tables(capsys):
    found = psych.alpha(ITEMS, keys="b")
    lines = [line.split() for line in str(pickle.loads(pickle.dumps(found))).splitlines()]
    for row in (
        found.alpha_drop.loc["b-"],
        found.item_stats.loc["b-"].iloc[1:],
        found.response_freq.loc["b"],
    ):
        texts = [f"{x:.2f}".replace("nan", "NA") for x in row]
        assert texts in [line[-len(texts) :] for line in lines]
    assert {"Feldt", "Duhachek"} <= {line[0] for line in lines if line}
    psych.summary(found)
    assert str(found).startswith(capsys.readouterr().out)


def test_a_key_that_names_no_item_is_reported():
    with pytest.warns(DegenerateDataWarning, match="'z'"):
        psych.reverse_code(["z"], ITEMS)


def test_agreement_without_a_complete_subject_is_undefined():
    with pytest.warns(DegenerateDataWarning, match="No subject"):
        assert np.isnan(irr.agree([[1, None], [None, 2]]).value)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: psych.reverse_code([1, -1, 1], ITEMS * 1000), "999"),
        (lambda: psych.describe(ITEMS.where(ITEMS < 5), type=1), "kurtosis"),
        (lambda: psych.corr_test(ITEMS[:3]), "4 subjects"),
        (lambda: base.glm("I(dose > 3) ~ dose", "binomial", DOSES), "separates"),
        (lambda: base.glm("cured ~ dose", "poisson", DOSES, link="probit"), "link"),
        (lambda: base.confint(base.glm("cured ~ dose", "binomial", DOSES)), "confint_default"),
        (lambda: base.anova(base.glm("cured ~ dose", "binomial", DOSES)), "glm"),
        (lambda: base.predict(base.lm("cured ~ poly(dose, 2)", DOSES), DOSES[:2]), "poly"),
        (lambda: base.predict(base.lm("dose ~ arm", DOSES), DOSES.assign(arm="z")), "new level"),
        (lambda: base.TukeyHSD(base.aov("cured ~ dose", DOSES)), "factors"),
        (lambda: base.TukeyHSD(base.aov("dose ~ arm + factor(cured)", DOSES)), "balanced"),
        (lambda: DescTools.CCC([1, 2, 3, None], [1, 3, 2, 4]), "na.rm"),
        (lambda: vcd.assocstats([[3, 0], [4, 0]]), "empty margin"),
        (lambda: base.ks_test(DOSES["dose"], "pexp"), "pnorm"),
    ],
)
def test_what_would_give_another_number_than_r_is_refused(call, words):
    with pytest.raises(UnsupportedError, match=words):
        call()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(("abz", "abb"), "lacks"), (("aaa", "aaa"), "two or more"), (("abb", "aab", "z"), "positive")],
)
def test_a_confusion_matrix_needs_the_classes_of_its_reference(arguments, words):
    with pytest.raises(InputError, match=words):
        caret.confusionMatrix(*map(list, arguments[:2]), *arguments[2:])


def test_a_prediction_needs_each_variable():
    with pytest.raises(InputError, match="dose"):
        base.predict(base.lm("cured ~ dose", DOSES), DOSES[["arm"]])


def test_an_exact_test_that_would_take_too_long_is_refused(monkeypatch):
    monkeypatch.setattr("parity.r._base.tests_of_proportions._MOST_STEPS", 1000)
    with pytest.raises(LimitError, match="chisq_test"):
        base.fisher_test(np.full((4, 4), 30))
