"""Scripts as people write them: each gives R's numbers, or names what it leaves behind."""

import re
import runpy
import shutil
import subprocess
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from typer.testing import CliRunner

from parity.cli import app
from parity.migrate._migrate import migrate
from parity.validation.migration import assert_as_recorded, load_expected, run_script

pytestmark = [pytest.mark.live, pytest.mark.filterwarnings("ignore::parity.errors.DegenerateDataWarning")]

CASES = Path(__file__).parents[1] / "ordinary_use"
STUDIES = (
    "library(metafor); d <- data.frame(yi = c(.1, .5, .3, 1.1, .2, .4), vi = c(.02, .03, .02, .04, .05, .03),"
    " g = c('a', 'a', 'B', 'B', 'c', 'c'), age = c(30, 25, 41, 38, 52, 47))\n"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(source, name="analysis.R"):
    Path(name).write_text(source, encoding="utf-8")
    return Path(name)


def migrated(script, status, *arguments):
    """What the command says, and the variables of the Python script, which must hold R's numbers."""
    result = CliRunner().invoke(app, ["migrate", str(script), "--out", "out", *arguments])
    assert result.exit_code == status, result.output
    variables = run_script(f"out/{script.stem}.py")
    for name, expected in load_expected(f"out/{script.stem}_expected.json").items():
        assert_as_recorded(variables[name], expected)
    return result.output, variables


@pytest.mark.parametrize(
    ("name", "variable", "estimate"),
    [
        ("subset_with_na", "fit", 0.6246),
        ("starting_value", "metafor.rma, call 1", 0.4210),
        ("zero_variance", "metafor.rma, call 1", 0.4381),
    ],
)
def test_the_estimate_is_rs(name, variable, estimate):
    _, variables = migrated(CASES / f"{name}.R", 0)
    assert np.ravel(variables[variable]["beta"])[0] == pytest.approx(estimate, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "calls"),
    [
        ("level_order.R", 2),
        ("year_as_moderator.R", 2),
        ("scaled_moderator.R", 1),
        ("space_in_name.R", 1),
        ("sorted_rows.R", 2),
        ("old_arguments.R", 2),
        ("notebook.Rmd", 1),
    ],
)
def test_every_call_carries_over(name, calls):
    assert f"{calls} of {calls} calls" in migrated(CASES / name, 0)[0]


def test_estimates_may_have_names():
    script = STUDIES + "fit <- rma(setNames(d$yi, d$g), setNames(d$vi, d$g)); resid(fit); trimfill(fit)"
    assert "3 of 3 calls" in migrated(written(script), 0)[0]


def test_a_solver_that_cannot_be_tightened_all_the_way_is_no_mismatch():
    script = (
        "library(metafor); d <- escalc('OR', ai = ai, n1i = n1i, ci = ci, n2i = n2i, data = dat.egger2001)\n"
        "regtest(rma(yi, vi, mods = ~ year, data = d, subset = -c(8, 16)))\n"
    )
    assert "defect" not in migrated(written(script), 0)[0]


def test_effects_that_are_derived_from_escalcs_keep_its_notes():
    script = (
        "library(metafor); d <- data.frame(r = c(.5, .1, .3, .2), n = c(30, 40, 50, 90))\n"
        "d <- escalc('COR', ri = r, ni = n, data = d); rma(-yi, vi, data = d)\n"
        "d$corrected <- d$yi / 0.8; regtest(rma(corrected, vi, data = d), predictor = 'ni')\n"
    )
    assert "4 of 4 calls" in migrated(written(script), 0)[0]


def test_three_forest_plots_are_drawn():
    migrated(CASES / "forest_options.R", 0)
    assert len(plt.get_fignums()) == 3
    assert 'f"I² = {' in Path("out/forest_options.py").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "plot",
    [
        "funnel(rma(yi, vi, data = d), back = NA, shade = NA, las = 1)",
        "forest(rma(yi, vi, data = d), ilab = d$vi, ilab.xpos = -2, ilab.cex = 0.8)",
    ],
)
def test_a_plot_is_not_dropped_for_its_looks(plot):
    migrated(written(STUDIES + plot), 0)
    assert len(plt.get_fignums()) == 1


def test_what_came_before_an_error_is_migrated():
    output, variables = migrated(CASES / "late_error.R", 3)
    assert "Line 4: abline(v = typo)\n  R stopped here, and nothing after it was run: object 'typo'" in output
    assert variables["fit"]["k"] == 6


def test_results_that_no_twin_computes_are_named():
    without_meta = (CASES / "dropped_lines.R").read_text(encoding="utf-8").replace("print(meta::", "# ")
    migrated(written(without_meta), 0)
    assert "base.summary(base.lm(" in Path("out/analysis.py").read_text(encoding="utf-8")
    shutil.rmtree("out")
    assert "left behind at line 5." in migrated(written(without_meta.replace("(lm(", "(loess(")), 3)[0]
    source = Path("out/analysis.py").read_text(encoding="utf-8")
    assert "# LEFT BEHIND, line 5: print(summary(loess(" in source
    assert "Percent change: {" in source


def test_each_line_that_prints_or_saves_a_result_is_accounted_for():
    written("cat(bw.nrd0(d$age))", "more.R")
    lines = [
        "fit <- rma(yi, vi, data = d); head(d); str(fit); cat('Studies:', nrow(d)); confint(fit)",
        "cat(sprintf('%.2f', fit$tau2), round(fit[['I2']])); ratio <- cosh(fit$b); print('Table 1')",
        "ratio # lost",
        "bw.nrd0(d$age) # lost",
        "mean(d$age); exp(fit$b)",
        "report <- function(model) {",
        "  message('Q: ', model$QE)",
        "  message('H: ', cosh(model$H2)) # lost",
        "}",
        "unused <- function() print(mean(d$yi)); report(fit); rows <- NULL",
        "for (m in c('DL', 'HE')) { print(summary(rma(yi, vi, data = d, method = m)))",
        "  print(summary(loess(yi ~ age, data = d))) # lost",
        "  rows <- rbind(rows, data.frame(m, tau2 = rma(yi, vi, data = d, method = m)$tau2)) }",
        "sapply(list(fit), coef); if (fit$k > 10) print(regtest(fit)); write.csv(d, 'data.csv')",
        "utils::write.csv(rows, 'rows.csv') # lost",
        "saveRDS(fit, 'fit.rds')",
        "sapply(list(fit), function(model) cosh(model$b)) # lost",
        "`%>%` <- magrittr::`%>%`; fit %>% predict() %>% print",
        "d$yi %>% bw.nrd0 # lost",
        "source('more.R') # lost",
        "saveRDS(list(hist(d$age, plot = FALSE), loadings(princomp(d[1:2]))), 'both.rds') # lost",
        "ratio <- 'none'; ratio; pdf(NULL); hist(d$yi); dev.off()",
    ]
    migration = migrate(written(STUDIES + "\n".join(lines)))
    lost = [number for number, line in enumerate(lines, start=2) if line.endswith("# lost")]
    assert [omission.line for omission in migration.omissions] == lost
    assert [figure.line for figure in migration.figures] == [len(lines) + 1]
    assert 'print("QE", fit["QE"])' in migration.files["analysis.py"]


def test_a_plot_that_no_twin_draws_is_named_and_changes_no_status():
    script = STUDIES + "forest(rma(yi, vi, data = d))\nplot(d$age, d$yi)\nlattice::xyplot(yi ~ age, d)\n"
    output, _ = migrated(written(script), 0)
    assert "draws them\n\nLine 3: plot(d$age, d$yi)\nLine 4: lattice::xyplot" in output


def test_arguments_follow_an_edit_of_the_data():
    output, before = migrated(CASES / "frozen_values.R", 0)
    assert "Frozen" not in output
    source = Path("out/frozen_values.py").read_text(encoding="utf-8")
    edited = source.replace("fit = ", 'd = d.eval("yi = 2 * yi").eval("age = age + 7")\nfit = ')
    after = runpy.run_path(written(edited, "out/edited.py"))
    assert np.allclose(after["fit"]["yi"], 2 * before["fit"]["yi"])
    assert (before["old"]["k"], after["old"]["k"]) == (4, 5)


def test_an_argument_is_computed_only_if_that_gives_rs_value():
    script = STUDIES + (
        "cutoff <- 35; rma(d$yi, vi, data = d, subset = d$age > cutoff)\n"
        "rma(yi, vi, data = d, subset = replace(age > 26, 3, NA))\n"
        "sqrt <- function(x) x; rma(yi, sei = sqrt(vi), data = d)\n"
    )
    output, _ = migrated(written(script), 0)
    assert "Line 3: the argument subset = replace(age > 26, 3, NA)" in output
    source = Path("out/analysis.py").read_text(encoding="utf-8")
    assert 'subset=d["age"] > cutoff' in source
    assert "def sqrt(x):" in source
    assert source.count("# Frozen") == 1


def test_a_script_runs_as_under_rscript(r_session, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    written("GREETING=hello\n", ".Renviron")
    written("library(metafor); options(contrasts = c('contr.sum', 'contr.poly'))\n", ".Rprofile")
    script = written(
        STUDIES.removeprefix("library(metafor); ") + "rma(yi, vi, data = d)\n"
        "fit <- rma(yi, vi, mods = ~ g, data = d)\n"
        "depth <- function() sys.nframe()\n"
        "cat(coef(fit), interactive(), commandArgs(TRUE), grep('--file', base::commandArgs(), value = TRUE),"
        " Sys.getenv('GREETING'), sort(d$g), sys.nframe(), depth(), getwd(), file = 'log')\n"
    )
    rscript = Path(r_session.r_home, "bin", "Rscript")
    environment = {**r_session.launcher.environment, "LC_ALL": "C"}
    subprocess.run([rscript, script, "two words", "-n"], check=True, capture_output=True, env=environment)
    by_rscript = Path("log").read_text()
    assert "hello" in by_rscript
    Path("log").unlink()
    output, _ = migrated(script, 3, "--", "two words", "-n")
    assert Path("log").read_text() == by_rscript
    assert "1 of 3 calls" in output
    assert "mods = ~g, data = d)\n  Its result depends on options(contrasts)" in output


def test_levels_are_those_of_the_users_locale_and_a_factors_contrasts_are_named(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    script = STUDIES + (
        "fit <- rma(yi, vi, mods = ~ g, data = d)\n"
        "d$h <- factor(d$g); contrasts(d$h) <- contr.helmert(3); own <- rma(yi, vi, mods = ~ h, data = d)\n"
        "rma(yi, vi, mods = ~ h * vi, data = d, method = 'EE')\n"
    )
    output, variables = migrated(written(script), 3)
    assert list(variables["fit"]["beta"].index) == ["intrcpt", "ga", "gc"]
    assert list(variables["own"]["beta"].index) == ["intrcpt", "h1", "h2"]
    assert "depends on contrasts(h)" in output


def test_a_setting_is_not_taken_for_a_defect_of_r():
    script = STUDIES + "options(na.action = 'na.exclude'); d$yi[2] <- NA; resid(rma(yi, vi, data = d))"
    output, _ = migrated(written(script), 3)
    assert "depends on options(na.action)" in output
    assert "defect" not in output


def test_a_notebook_runs_as_it_is_knitted():
    Path("paper").mkdir()
    written("yi,vi\n.1,.02\n.5,.03\n.9,.02\n", "paper/studies.csv")
    lines = [
        *("---", "params:", "  method: DL", "---"),
        *("```{r set-up, echo=FALSE}", "library(metafor); d <- read.csv('studies.csv')", "```"),
        *("```{r, eval=FALSE}", "not R at all", "```"),
        *("```{r}", "#| eval: false", "stop()", "```"),
        *("```{r, eval=nrow(d) > 10, fig.cap='a, b'}", "stop()", "```"),
        *("```{python}", "import os", "```"),
        *("```{r, error=TRUE}", "typo", "fit <- rma(yi, vi, data = d, method = params$method)", "```"),
        "Of `r fit$k` studies, the ratio is `r exp(fit$b)`.",
        *("```{r}", "knitr::opts_chunk$set(eval = FALSE)", "```", "```{r}", "stop()", "```"),
    ]
    migration = migrate(written("\n".join(lines), "paper/analysis.qmd"))
    assert [outcome.traced.line for outcome in migration.carried] == [23]
    assert 'method=params["method"]' in migration.files["analysis.py"]
    assert [omission[:2] for omission in migration.omissions] == [(22, "typo")]


def test_a_column_that_get_names_follows_the_data():
    written("effect,vi\n.1,.02\n.5,.03\n.9,.02\n", "studies.csv")
    source = "library(metafor); d <- read.csv('studies.csv'); name <- 'effect'\n"
    output, _ = migrated(written(source + "print(rma(get(name), vi, data = d))"), 0)
    assert "nothing in it is frozen" in output
    assert "d[name]" in Path("out/analysis.py").read_text(encoding="utf-8")


def test_an_rds_file_that_names_no_encoding_is_read_as_utf8(r_session):
    r_session.ask(
        "d <- data.frame(yi = c(.1, .5, .9), vi = .02, study = rawToChar(as.raw(c(0x4d, 0xc3, 0xbc))));"
        f" saveRDS(d, '{Path.cwd().as_posix()}/studies.rds', version = 2)"
    )
    output, variables = migrated(written("d <- readRDS('studies.rds'); metafor::rma(yi, vi, data = d)"), 0)
    assert "reads your data, and nothing in it is frozen" in output
    assert set(variables["d"]["study"]) == {"Mü"}


def test_r2_is_explained_where_the_tightest_fit_without_moderators_does_not_converge():
    output, _ = migrated(
        written(
            "metafor::rma(c(-5, 14, 14, 23, 31, 21, 25, 26), c(33, 25, 28, 34, 38, 29, 16, 33), mods = 1:8)"
        ),
        0,
    )
    assert "R's solver tolerance" in output


def test_text_goes_with_its_own_plot():
    plots = (
        "{ forest(rma(yi, vi, data = d)); text(0, 0, 'kept')\n plot(d$age); text(1, 30, 'lost'); cat('end') }"
    )
    migrated(written(STUDIES + plots), 0)
    source = Path("out/analysis.py").read_text(encoding="utf-8")
    assert re.findall(r"graphics\.text.*", source) == ['graphics.text(0, 0, "kept")']


def test_the_script_keeps_the_authors_keywords_and_nothing_of_its_set_up():
    source = """
    for (package in c("metafor")) library(package, character.only = TRUE)
    fit <- rma(yi = yi, vi, data = d)
    if (exists("fit")) print(fit$k)
    """
    output, _ = migrated(written(STUDIES + source), 0)
    assert "Frozen" not in output
    assert 'metafor.rma(yi="yi", vi="vi", data=d)' in Path("out/analysis.py").read_text(encoding="utf-8")
