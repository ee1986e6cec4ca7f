import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from parity._core.messages import Argument
from parity.cli import app
from parity.errors import InputError, UnsupportedError
from parity.migrate._explain import Cause
from parity.migrate._migrate import migrate
from parity.r import irr, metafor
from parity.r._objects.twin import RList
from parity.validation.migration import load_data, load_expected, run_script
from parity.validation.papers.inputs import goats, sun

pytestmark = pytest.mark.live

HERE = Path(__file__).parent
RATINGS = "x <- cbind(a = c(1, 1, 2, 2, 3, 3, 1, 2, 3, 1), b = c(1, 2, 2, 2, 3, 1, 1, 2, 3, 3))\n"
STUDIES = (
    "d <- data.frame(yi = c(.1, .5, .3, 1.1, .2), vi = c(.02, .03, .02, .04, .05), g = c(1, 1, 2, 2, 2))\n"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(source, name="analysis.R"):
    Path(name).write_text(source, encoding="utf-8")
    return Path(name)


def command(script, *options):
    return CliRunner().invoke(app, ["migrate", str(script), "--out", "out", *options])


def python(*arguments):
    """Run in a folder of its own, where no R can be found."""
    environment = {"PARITY_R_PREFIX": "nowhere", "MPLBACKEND": "Agg", "HOME": str(Path.home())}
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=environment)


def calls(migration):
    return [(outcome.traced.line, outcome.traced.name) for outcome in migration.outcomes]


def assert_whole(migration):
    assert [(o.traced.source, o.obstacle) for o in migration.left_behind + migration.mismatched] == []


def test_suns_appendix_b():
    sun("table1").set_axis(["Study", "rater", "ni", "ki", "p0i"], axis=1).to_csv("sun.csv", index=False)
    result = command(HERE / "sun.R")
    assert result.exit_code == 0, result.output
    assert "14 of 14 calls" in result.output
    report = Path("out/sun_report.txt").read_text(encoding="utf-8")
    assert "R's solver tolerance" in report
    assert "The Python script reads your data" in report
    assert 'res = metafor.rma("ki", "vi", data=PUdata)' in Path("out/sun.py").read_text(encoding="utf-8")
    assert python("out/sun.py").returncode == 0
    assert len(list(Path("out").glob("*.png"))) == 4
    assert python("-m", "pytest", "-q", "out").returncode == 0

    script = Path("out/sun.py")
    script.write_text(script.read_text(encoding="utf-8").replace('"REML"', '"ML"'), encoding="utf-8")
    assert "2 failed" in python("-m", "pytest", "-q", "out").stdout


def test_the_goat_study(r_session):
    """Where a package is absent, its lines are taken out, and the rest must still carry over."""
    marks = {
        "irrCAC": (".raw", "boot_result"),
        "raters": ("concordance", "wlin."),
        "DeltaMAN": ("multiDelta",),
    }
    absent = [
        mark for name in marks if name not in r_session.versions for mark in (f"({name})", *marks[name])
    ]
    lines = (HERE / "goats.R").read_text(encoding="utf-8").splitlines()
    pd.DataFrame(goats("BCS", "AP2"), columns=["A", "B", "C"]).to_csv("goats.csv", index=False)
    result = command(written("\n".join(line for line in lines if not any(m in line for m in absent))))
    assert result.exit_code == 0, result.output
    assert "Krippendorff's alpha is wrong on complete data" in result.output
    assert "0.22715266" in result.output  # Ours, and then R's.
    assert "0.22530375" in result.output
    assert python("-m", "pytest", "-q", "out").returncode == 0


def test_calls_are_caught_wherever_the_user_makes_them_and_nowhere_else():
    script = STUDIES + (
        "first <- metafor::rma(yi, vi, data = d)\n"
        "library(metafor); rm(list = setdiff(ls(), c('d', 'first')))\n"
        "wrap <- function(...) {\n"
        "  rma(...)\n"
        "}\n"
        "wrap(d$yi, d$vi, method = 'DL')\n"
        "fits <- lapply(split(d, d$g), function(part) rma(yi, vi, data = part))\n"
        "sapply(fits, coef)\n"
        "for (m in c('HE', 'SJ')) with(d, rma(yi, vi, method = m))\n"
        "do.call(rma, list(yi = d$yi, sei = sqrt(d$vi)))\n"
        "leave1out(update(first, method = 'EE'))\n"
        "print(first); quit(); rma(yi, vi, data = d)\n"
    )
    migration = migrate(written(script))
    fits = [
        (2, "rma"),
        (5, "rma"),
        (8, "rma"),
        (8, "rma"),
        (9, "coef"),
        (9, "coef"),
        (10, "rma"),
        (10, "rma"),
    ]
    assert calls(migration) == [*fits, (11, "rma"), (12, "rma"), (12, "leave1out")]
    assert_whole(migration)


def test_each_argument_is_evaluated_once():
    script = STUDIES + RATINGS + (
        "n <- 0; once <- function(value) { n <<- n + 1; value }\n"
        "confint(once(metafor::rma(once(yi), once(vi), data = once(d), method = once('DL'))))\n"
        "irr::kappa2(once(x))\n"
        "stopifnot(n == 6)\n"
    )  # fmt: skip
    assert calls(migrate(written(script))) == [(4, "rma"), (4, "confint"), (5, "kappa2")]


def test_formulas_functions_and_random_states_carry_over():
    script = STUDIES + (
        "library(metafor); dose <- c(1, 4, 2, 8, 3)\n"
        "fit <- rma(yi ~ dose, vi, data = d, subset = vi < 1)\n"
        "predict(fit, newmods = 2, transf = function(z) 100 * (exp(z) - 1))\n"
        "predict(fit, transf = transf.ztor); predict(fit, transf = exp)\n"
        "set.seed(-7); permutest(fit, iter = 20, progbar = FALSE); "
        "permutest(fit, iter = 20, progbar = FALSE)\n"
        "rexp(3); permutest(fit, iter = 20, progbar = FALSE)\n"
    )
    migration = migrate(written(script))
    assert_whole(migration)
    source = migration.files["analysis.py"]
    assert (source.count("base.set_seed(-7)"), source.count("base.set_random_seed(")) == (1, 1)


def test_a_bootstrap_carries_over_and_a_defect_in_its_statistic_is_traced():
    script = RATINGS + (
        "library(boot); library(irr); x <- cbind(x, c = rev(x[, 1]))\n"
        "k <- function(d, i) { r <- kappa2(d[i, 1:2]); c(kappa = r$value) }\n"
        "set.seed(1); b <- boot(x, k, R = 60); boot.ci(b, type = 'perc', conf = 0.8)\n"
        "boot(x, function(d, i) kripp.alpha(t(d[i, ]))$value, R = 20)\n"
        "boot(x, function(d, i) bw.nrd0(d[i, 1]), R = 20)\n"
    )
    migration = migrate(written(script))
    assert [o.finding for o in migration.outcomes[:3]] == [Cause.MATCH, Cause.MATCH, Cause.DEFECT]
    assert migration.outcomes[3].obstacle == "`statistic` cannot be translated: `bw.nrd0` has no translation."


def test_calls_that_cannot_carry_over_are_listed_with_their_lines():
    script = STUDIES + (
        "library(metafor)\n"
        "wide <- rma(yi, vi, scale = ~ g, data = d)\n"
        "coef(wide)\n"
        "simulate(rma(yi, vi, data = d, method = 'EE'))\n"
    )
    result = command(written(script))
    assert result.exit_code == 3
    assert "Line 3: rma(yi, vi, scale = ~g, data = d)\n  " in result.output
    assert "Line 4: coef(wide)\n  It uses the result of line 3" in result.output
    assert "metafor::simulate has no twin" in result.output
    assert python("out/analysis.py").returncode == 0


def test_a_mismatch_is_not_explained_away(monkeypatch):
    right = irr.kappa2
    monkeypatch.setattr(
        irr, "kappa2", lambda ratings: RList({**right(ratings), "value": right(ratings)["value"] + 1e-7})
    )
    result = command(written(RATINGS + "irr::kappa2(x)"))
    assert result.exit_code == 1
    assert "0 of 1 calls" in result.output
    assert "1 mismatch" in result.output
    assert "oracle" not in result.output


def test_names_and_text_stay_names_and_text():
    script = STUDIES + (
        "d <- within(d, { private <- 'secret'; `the \"y\"` <- yi; for (i in 1) next })\n"
        "odd <- c('\"); import os #', 'a\\nb', \"it's\", '$x$', 'é')\n"
        'lambda <- metafor::rma(`the "y"`, vi, data = d, slab = odd)\n'
        "`my.fit!` <- weights(lambda); np <- weights(lambda); print <- coef(lambda)\n"
    )
    result = command(written("\ufeff" + script.replace("\n", "\r\n"), "statistics.R"))
    assert result.exit_code == 0, result.output
    data = load_data("out/statistics_migrated_data.json")
    assert list(data["d"].columns) == ["vi", 'the "y"']
    assert run_script("out/statistics_migrated.py")["odd"][0] == '"); import os #'
    expected = json.loads(Path("out/statistics_migrated_expected.json").read_bytes())
    assert list(expected["results"])[-3:] == ["my_fit", "np_", "print_"]
    assert "7 passed" in python("-m", "pytest", "-q", "out").stdout


def test_nothing_is_overwritten_without_force():
    script = written(RATINGS + "irr::agree(x); cat('ran', file = 'log')")
    Path("out").mkdir()
    Path("out/test_analysis.py").write_text("mine")
    result = command(script)
    assert (result.exit_code, Path("out/test_analysis.py").read_text()) == (2, "mine")
    assert "--force" in result.stderr
    assert not Path("log").exists()
    assert command(script, "--force").exit_code == 0


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"x <- 1\nirr::agree(y)\n", "stopped in R at line 2: object 'y' not found"),
        (b"x <- (\n", "could not be read"),
        (b"x <- 'caf\xe9'\n", "not UTF-8"),
        (b"# No code\n", "nothing to migrate"),
        (b"library(nosuchpackage)\n", "R lacks nosuchpackage"),
    ],
)
def test_a_script_that_cannot_run_gets_one_clear_message(source, message):
    Path("analysis.R").write_bytes(source)
    result = command("analysis.R")
    assert result.exit_code == 2
    assert message in result.stderr
    assert not list(Path("out").glob("*"))


def test_a_simulation_past_the_limit_of_calls_is_left_behind_alone(monkeypatch):
    monkeypatch.setattr("parity.migrate._trace.MOST_CALLS", 20)
    source = (
        "library(metafor); fit <- rma(yi, vi, data = d)\nrepeat try(last <- rma(yi, vi, data = d[-1, ]))\n"
    )
    migration = migrate(written(f"{STUDIES}{source}confint(fit)"), keep_going=True)
    assert calls(migration) == [(2, "rma"), (4, "confint")]
    assert_whole(migration)
    assert [(lost.line, "limit of 20 calls" in lost.reason) for lost in migration.omissions] == [(3, True)]


def test_a_script_leaves_the_options_of_pandas_as_they_were():
    before = pd.get_option("display.max_rows")
    run_script(written("import pandas as pd; pd.set_option('display.max_rows', None)", "analysis.py"))
    assert pd.get_option("display.max_rows") == before


def test_what_escalc_notes_about_its_effects_carries_over():
    script = (
        "library(metafor); counts <- data.frame(a = c(4, 6, 3, 62, 33), c = c(11, 29, 11, 248, 47))\n"
        "dat <- escalc('RR', ai = a, n1i = c + 90, ci = c, n2i = 400 + a, data = counts, slab = 9:5)\n"
        "dat$dose <- c(1, 4, 2, 8, 3)\n"
        "fit <- rma(yi, vi, data = dat[-1, ]); regtest(fit, predictor = 'ni'); ranktest(fit)\n"
        "predict(fit, transf = transf.exp.int, targs = fit$tau2)\n"
        "curved <- rma(yi, vi, mods = ~ dose + I(dose^2), data = dat); at <- 1:3\n"
        "predict(curved, newmods = unname(cbind(at, at^2)))\n"
        "predict(curved, newmods = rbind(low = c(1, 1)))\n"
    )
    assert_whole(migrate(written(script)))


def test_simple_summaries_in_a_statistic_are_translated():
    script = RATINGS + (
        "f <- function(d, i) c(mean(d[i, 1]) / sd(d[i, 2]), var(d[i, 1]),"
        " median(d[i, ]), sum(d[i, ]) / nrow(d))\n"
        "set.seed(1); boot::boot(x, f, R = 20)\n"
        "boot::boot(as.data.frame(x)[1], function(d, i) max(d$a[i]), 9)\n"
    )
    assert_whole(migrate(written(script)))


def test_filtered_and_sorted_rows_keep_their_labels():
    script = (
        "library(metafor); d <- data.frame(x = c(4, 6, 3, 12, 9), n = c(50, 60, 40, 100, 90))\n"
        "d$day <- as.Date('2020-02-27') + 1:5\n"
        "e <- escalc('PLO', xi = x, ni = n, data = d[d$x > 3, ]); summary(e[order(-e$x), ])\n"
        "escalc('PLO', xi = x, ni = n, data = d[-3, ], subset = x < 7)\n"
        "escalc('PLO', xi = x, ni = n, data = d, subset = x > 3); rma(yi, vi, data = e)\n"
    )
    assert_whole(migrate(written(script)))


def test_a_component_that_the_twin_lacks_is_named():
    script = RATINGS + "a <- psych::alpha(x)\na$total$raw_alpha; a$Unidim; a[['Fit']]$Fit.off; a$nothing\n"
    result = command(written(script))
    assert result.exit_code == 3
    assert "Line 2: alpha(x)\n  a$Unidim, a$Fit$Fit.off\n" in result.output


def test_a_loop_without_a_translation_is_written_out():
    script = STUDIES + (
        "library(metafor)\n"
        "for (group in 1:2) { part <- d[bitwXor(d$g, group) == 0, ]\n"
        "fit <- rma(yi, vi, data = part); print(fit) }\n"
        "coef(fit)\n"
    )
    source = migrate(written(script)).files["analysis.py"]
    assert source.count("# With group = ") == 2
    assert "print(metafor.coef(fit))" in source
    assert source.count("print(") == 3


def test_a_missing_file_is_named():
    assert "absent.csv" in command(written("read.csv('absent.csv')")).output


def test_a_list_of_coefficients_is_several_tests():
    script = STUDIES + (
        "d$h <- c(3, 1, 4, 1, 5); fit <- metafor::rma(yi, vi, mods = ~ g + h, data = d)\n"
        "anova(fit, btt = list(2, 3)); anova(fit, btt = c(2, 3)); anova(fit, btt = list('g', 'h'))\n"
        "anova(fit, X = metafor::pairmat(btt = 2:3))\n"
    )
    migration = migrate(written(script))
    assert_whole(migration)
    assert Cause.DEFECT not in [outcome.finding for outcome in migration.outcomes]


def test_terms_that_are_picked_from_a_frame_become_columns():
    script = STUDIES + (
        "library(metafor); d$h <- c(3, 1, 4, 1, 5); other <- list(g = c(2, 7, 1, 8, 2), h = 2)\n"
        "fit <- rma(d$yi ~ d$h + factor(d$g), d$vi); coef(summary(fit)); anova(fit, X = c(0, 1, 1))\n"
        "rma(yi, vi, mods = ~ g + other$g + I(h - other$h), data = d)\n"
        "for (v in c('g', 'h')) rma(yi, vi, mods = ~ d[[v]], data = d)\n"
        "rma(yi, vi, mods = ~ cut(h, 2), data = d); degree <- 2L; centre <- -pi\n"
        "kinds <- c(2, 1); rma(yi, vi, mods = ~ factor(g, levels = kinds), data = d, method = 'EE')\n"
        "rma(yi, vi, mods = ~ poly(d$h, degree) + I(g - centre), data = d, method = 'EE')\n"
    )
    migration = migrate(written(script))
    assert_whole(migration)
    for formula in (
        "yi ~ h + factor(g)",
        "~g + g_ + I(h - 2)",
        "~h_cut",
        "~poly(h, 2) + I(g - centre)",
    ):
        assert f'"{formula}"' in migration.files["analysis.py"]
    assert 'mods=f"~ {v}"' in migration.files["analysis.py"]


def test_a_summary_is_compared_as_its_model_is():
    script = (
        "library(metafor)\n"
        "d <- data.frame(a = c(4, 6, 3, 62, 33), c = c(11, 29, 11, 48, 47), g = 1:5 %/% 2)\n"
        "e <- escalc('OR', ai = a, n1i = c + 90, ci = c, n2i = 400 + a, data = d)\n"
        "summary(trimfill(rma(e))); summary(rma.mv(yi, vi, random = ~ 1 | g, data = e))\n"
        "summary(rma.peto(ai = a, n1i = c + 90, ci = c, n2i = 400 + a, data = d))\n"
    )
    assert_whole(migrate(written(script)))


def test_everyday_statistics_are_translated():
    script = STUDIES + RATINGS + (
        "library(boot); x <- as.data.frame(x); set.seed(1)\n"
        "boot(x, function(d, i) c(mean(d$a[i] == d$b[i]), cor(d[i, 1], d[i, 2])), 9)\n"
        "boot(x, function(d, i) irr::agree(cbind(d$a[i], d$b[i]))$value, 9)\n"
        "boot(x, function(d, i) return(psych::alpha(d[i, ])$total$raw_alpha), 3)\n"
        "boot(c(x$a, NA), function(v, i) c(mean(v[i], na.rm = TRUE), sd(v[i], na.rm = TRUE)), 9)\n"
        "boot(d, function(d, i) metafor::rma(d$yi, d$vi, subset = i, method = 'DL')$tau2, 9)\n"
    )  # fmt: skip
    assert_whole(migrate(written(script)))


def test_the_script_imports_what_follows_a_hash_in_text():
    script = STUDIES + "metafor::forest(metafor::rma(yi, vi, data = d), xlab = '# events', atransf = exp)"
    assert command(written(script)).exit_code == 0
    assert python("out/analysis.py").returncode == 0


def test_the_stream_is_set_again_where_a_twin_leaves_it_elsewhere_than_r():
    script = STUDIES + (
        "library(metafor); set.seed(1); fsn(yi, vi, data = d, type = 'General', method = 'DL')\n"
        "boot::boot(d$yi, function(y, i) mean(y[i]), 9)\n"
    )
    assert command(written(script)).exit_code == 0
    assert python("-m", "pytest", "-q", "out").returncode == 0


def _refusing(ratings):
    raise InputError("No.")


def _crashing(ratings):
    raise ValueError("setting an array element with a sequence")


@pytest.mark.parametrize(
    ("twin", "ratings", "reason"),
    [
        (
            lambda ratings: RList({"value": 0.5}),
            "cbind(x, c = 1)",
            "It fails in R: Number of raters exeeds 2",
        ),
        (_refusing, "cbind(x, c = 1)", "It fails in R"),
        (_refusing, "x", "parity refuses it: No."),
        (_crashing, "x", "The fault is parity's"),
    ],
)
def test_a_call_that_one_side_does_not_answer_is_not_carried_over(monkeypatch, twin, ratings, reason):
    monkeypatch.setattr(irr, "kappa2", twin)
    result = command(written(f"{RATINGS}k <- try(irr::kappa2({ratings})); irr::agree(x)"))
    assert result.exit_code == 3
    assert "1 of 2 calls" in result.output
    assert reason in result.output
    assert "ValueError" not in result.output
    assert list(load_expected("out/analysis_expected.json")) == ["irr.agree, call 1"]


def test_an_option_that_is_dropped_and_matters_is_no_mismatch(monkeypatch):
    right = metafor.rma

    def twin(yi, vi, **options):
        if "control" in options:
            raise UnsupportedError(Argument("control"), " is not supported.")
        return right(yi, vi, **options)

    monkeypatch.setattr(metafor, "rma", twin)
    script = STUDIES + "metafor::rma(yi, vi, data = d, method = 'SJ', control = list(tau2.init = 0.01))"
    (outcome,) = migrate(written(script)).outcomes
    assert outcome.obstacle.startswith("The twin does not support control")


def test_a_defect_in_the_intervals_of_a_bootstrap_is_confirmed():
    script = RATINGS + (
        "library(boot); library(irr); set.seed(1)\n"
        "b <- boot(x, statistic = function(d, i) agree(d[i, ])$value, R = 60, simple = TRUE)\n"
        "boot.ci(b, conf = 0.5, type = 'bca')\n"
    )
    assert [o.finding for o in migrate(written(script)).outcomes] == [Cause.MATCH, Cause.DEFECT]
