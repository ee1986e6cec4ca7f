"""A script is taken as it is found: with its set-up, its errors, its encoding and its prose."""

import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from parity._rsession import setup
from parity.cli import app
from parity.migrate._script import packages
from parity.validation.migration import run_script

STUDIES = "yi,vi\n.1,.02\n.5,.03\n.9,.02\n.3,.04\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(script, *options):
    return CliRunner().invoke(app, ["migrate", script, "--out", "out", *options])


def test_the_packages_of_a_script_are_found():
    Path("more.R").write_text('require("readxl"); source("analysis.R")')
    Path("analysis.R").write_text(
        "library(metafor) # library(unused)\n"
        "pacman::p_load(irr, data.table); stats::sd(1:3); x <- 'a::b #'; source('more.R')\n"
        "needed_packages <- c('psych', \"boot\")\n"
        "for (name in needed_packages) library(name, character.only = TRUE)\n"
    )
    assert set(packages(Path("analysis.R"))) == {
        "metafor",
        "pacman",
        "irr",
        "data.table",
        "psych",
        "boot",
        "readxl",
    }


@pytest.mark.live
def test_set_up_is_skipped_and_errors_are_passed():
    Path("data").mkdir()
    Path("data/studies.csv").write_text(STUDIES)
    Path("tools.R").write_bytes(
        "# Größe\npool <- function(d) metafor::rma(yi, vi, data = d)\n".encode("cp1252")
    )
    lines = [
        "install.packages('metafor'); remotes::install_github('a/b'); setwd('C:/Users/me')",
        "source('tools.R'); setwd('data')",
        "d <- read.csv('studies.csv'); View(d)",
        "library(nosuchpackage)",
        "cat('Größe:', pool(d)$k)",
    ]
    Path("analysis.R").write_bytes("\n".join(lines).encode("cp1252"))
    assert "--encoding cp1252" in command("analysis.R").output
    result = command("analysis.R", "--encoding", "cp1252", "--keep-going")
    assert result.exit_code == 3, result.output
    assert "Results are left behind at line 4." in result.output
    assert "R lacks nosuchpackage" in result.output
    assert result.output.count("was skipped") == 4
    source = Path("out/analysis.py").read_text(encoding="utf-8")
    assert "# Größe\ndef pool(d):" in source
    printed = []
    exec(source, {"__file__": "out/analysis.py", "print": lambda text, end: printed.append(text)})
    assert printed == ["Größe: 4"]


@pytest.mark.live
def test_a_notebook_keeps_its_prose(capsys, monkeypatch):
    Path("studies.csv").write_text(STUDIES)
    lines = [
        *("---", 'title: "Four trials"', "params:", "  method: DL", "---", "We read the *data*."),
        *("```{r}", "library(metafor)", "d <- read.csv('studies.csv')", "```", "## The model"),
        *("```{r}", "fit <- rma(yi, vi, data = d, method = params$method)", "forest(fit)", "```"),
        "There are `r fit$k` trials.",
    ]
    Path("paper.Rmd").write_text("\n".join(lines))
    assert command("paper.Rmd").exit_code == 0
    cells = json.loads(Path("out/paper.ipynb").read_bytes())["cells"]
    prose = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"]
    assert prose == ["# Four trials", "We read the *data*.", "## The model", "There are `r fit$k` trials."]
    monkeypatch.chdir("out")
    variables = {}
    for cell in cells:
        exec("".join(cell["source"]) if cell["cell_type"] == "code" else "", variables)
    assert (variables["fit"]["method"], capsys.readouterr().out) == ("DL", "4\n")


@pytest.mark.live
def test_a_defect_is_reported_once_where_its_number_is_used():
    Path("analysis.R").write_text(
        "x <- rbind(c(1, 1, 2, 3, 3, 1), c(1, 2, 2, 3, 1, 1), c(2, 1, 2, 3, 3, 3))\n"
        "unused <- irr::kripp.alpha(x)\n"
        "used <- irr::kripp.alpha(x[, -1])\n"
        "cat(used$value)\n"
    )
    output = command("analysis.R").output
    assert output.count("Krippendorff's alpha is wrong") == 1
    assert "Line 3: kripp.alpha" in output
    assert "Also at line 2." in output


def test_only_packages_that_fit_beside_the_pins_are_taken(monkeypatch):
    rattler = pytest.importorskip("rattler")

    async def solve(channels, specs, **options):
        if "r-absent" in specs or {"r-old", "r-new"} <= set(specs):
            raise rattler.exceptions.SolverError("no solution")

    monkeypatch.setattr(rattler, "solve", solve)
    assert setup._fitting(["r-base"], ["r-new", "r-absent", "r-here", "r-old"]) == ["r-new", "r-here"]


@pytest.mark.live
def test_the_guides_example_is_what_comes_out():
    guide = (Path(__file__).parents[2] / "docs" / "guide" / "migrate.md").read_text(encoding="utf-8")
    in_r, in_python = (guide.partition(f"```{name}\n")[2].partition("```")[0] for name in ("r", "python"))
    rows = [f"{row},{1990 + number},{'ab'[number % 2]}" for number, row in enumerate(2 * STUDIES.split()[1:])]
    Path("trials.csv").write_text("\n".join(["yi,vi,year,setting", *rows]) + "\n")
    Path("analysis.R").write_text(in_r)
    assert command("analysis.R").exit_code == 0
    assert Path("out/analysis.py").read_text(encoding="utf-8").endswith(in_python)


@pytest.mark.live
def test_what_gives_no_result_is_not_left_behind():
    Path("studies.csv").write_text(STUDIES)
    lines = [
        "start <- Sys.time(); require(metafor) || install.packages('metafor')",
        "sapply(c('metafor', 'irr'), require, character.only = TRUE)",
        "d <- read.csv('studies.csv'); d$note <- 'x'; names(d)[3] <- NA",
        "(fit <- rma(yi, vi, data = d, mehtod = 'DL'))",
        "plot(fit$yi.f); psych::pairs.panels(d[1:2]); box <- boxplot(d$yi)",
        "print(paste('R', getRversion())); round(difftime(Sys.time(), start), 1)",
        "box$stats",
        "as.numeric(Sys.Date() - d$yi)",
        "if (bw.nrd0(d$yi) > 0) cat('wide')",
    ]
    Path("analysis.R").write_text("\n".join(lines))
    result = command("analysis.R")
    assert "1 of 1 calls in analysis.R carried over." in result.output
    assert "Results are left behind at lines 7, 8, 9." in result.output


@pytest.mark.live
def test_nothing_that_r_prints_is_hidden():
    Path("studies.csv").write_text(STUDIES)
    lines = [
        "d <- read.csv('studies.csv'); fit <- metafor::rma(yi, vi, data = d)",
        "metafor::regtest(fit, sei = sei, data = d)",
        "sink('rows.txt'); d; sink()",
        "psych::alpha(cbind(d, z = d$yi^2))$total$raw_alpha",
    ]
    Path("analysis.R").write_text("\n".join(lines))
    result = command("analysis.R")
    assert result.exit_code == 0, result.output
    assert "nothing in it is frozen" in result.output
    with pd.option_context("display.max_columns", 1, "display.max_rows", 1):
        run_script("out/analysis.py")
    assert Path("out/rows.txt").read_text().split()[-6:] == ["2", "0.9", "0.02", "3", "0.3", "0.04"]
    Path("analysis.R").write_text("\n".join(lines).removesuffix("$total$raw_alpha"))
    result = command("analysis.R", "--force")
    assert result.exit_code == 0, result.output
    assert "Reliability if an item is dropped" in str(run_script("out/analysis.py")["psych.alpha, call 1"])


@pytest.mark.live
def test_what_serves_only_a_plot_does_not_keep_a_function_from_its_translation():
    Path("studies.csv").write_text(STUDIES)
    Path("functions.R").write_text(
        """analyse <- function(d) {
          colours <- hcl.colors(2)
          fit <- metafor::rma(yi, vi, data = d)
          p <- lattice::xyplot(yi ~ vi, d, col = colours)
          print(p)
          list(fit = fit, plot = p)
        }"""
    )
    Path("read.R").write_text("d <- read.csv('studies.csv')")
    lines = [
        "for (file in 'functions.R') source(file)",
        "is_fresh <- TRUE; if (is_fresh) source('read.R')",
        "analyse(d)$fit",
        "for (i in 1:2) { width <- bw.nrd0(d$yi); print(mean(d$yi[-i])) }",
        "width",
        "for (i in 1:2) { bins <- hist(d$yi); write.csv(bins$counts, 'counts.csv'); print(i) }",
    ]
    Path("analysis.R").write_text("\n".join(lines))
    assert "Results are left behind at lines 5, 6." in command("analysis.R").output
    script = Path("out/analysis.py").read_text(encoding="utf-8")
    for line in ("def analyse(d):", "assert is_fresh", "d = pd.read_csv(", "for i in range(1, 3):"):
        assert line in script
