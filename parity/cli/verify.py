"""`parity verify`."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from parity._analyses.progress import progress_bar
from parity._analyses.targets import check_suffix, check_targets
from parity._core.output import write_atomically
from parity.cli.console import Status, clear_errors
from parity.errors import InputError


def verify(
    live: Annotated[bool, typer.Option("--live", help="Also compare with R itself, now.")] = False,
    require_all: Annotated[
        bool,
        typer.Option("--require-all", help="With --live: fail if a package is absent or at another version."),
    ] = False,
    paper: Annotated[list[str] | None, typer.Option(help="Only this paper, such as sun2011.")] = None,
    package: Annotated[list[str] | None, typer.Option(help="Only this R package, such as metafor.")] = None,
    function: Annotated[list[str] | None, typer.Option(help="Only this R function, such as kappa2.")] = None,
    release: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VERSION", help="Replay another recorded version, such as metafor=4.8-0."),
    ] = None,
    library: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="Hold another Python library to R's recordings: krippendorff, NLTK, pingouin, PyMARE, "
            "scikit-learn, statsmodels, or a .py file of your own adapters.",
        ),
    ] = None,
    expected: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --library: its expected differences, in TOML.")
    ] = None,
    output: Annotated[
        Literal["text", "json"], typer.Option("--format", case_sensitive=False, help="What to print.")
    ] = "text",
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML here.")] = None,
    fuzz: Annotated[
        int | None,
        typer.Option(min=1, max=100_000, metavar="N", help="Compare N fresh cases with live R instead."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="With --fuzz: which fresh cases.")] = 0,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the validation report here.")
    ] = None,
    timeout: Annotated[
        float, typer.Option(min=0.001, max=86400, help="Seconds that one R call may take.")
    ] = 120,
) -> None:
    """Prove our numbers against R and the papers.

    Needs no R unless --live is given. Filters can be repeated and combined.
    Exits with 0 when all holds, 1 on a mismatch, and 2 when it could not run.
    """
    # The workers fill the cores, and NumPy's own threads would halve their speed. It reads this as it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with clear_errors():
        from parity.validation._internal import report
        from parity.validation._internal import verify as run_suite

        check_targets((junit, html))
        check_suffix("--junit", junit, "xml")
        check_suffix("--html", html, "html")
        if library is not None:
            others = {
                "--live": live,
                "--require-all": require_all,
                "--paper": paper,
                "--fuzz": fuzz,
                "--release": release,
                "--html": html,
            }
            if option := next((option for option, value in others.items() if value), None):
                raise InputError(f"--library does not go with {option}.")
            _verify_library(library, expected, package or [], function or [], output, junit)
            return
        if expected:
            raise InputError("--expected needs --library.")
        if fuzz and paper:
            raise InputError("--fuzz makes fresh cases, which belong to no paper. Leave --paper out.")
        live = live or fuzz is not None
        if release and live:
            raise InputError("--release chooses among the recordings. A live run uses R's own version.")
        if require_all and not live:
            raise InputError("--require-all needs --live.")
        with progress_bar("Verifying") as update:
            run = run_suite(
                papers=paper or (),
                packages=package or (),
                functions=function or (),
                releases=release or (),
                live=live,
                require_all=require_all,
                fuzz=fuzz,
                seed=seed,
                timeout=timeout,
                progress=update,
            )
        typer.echo(report(run, output))
        if junit:
            write_atomically(junit, report(run, "junit"))
        if html:
            write_atomically(html, report(run, "html"))
    if not run.passed:
        raise typer.Exit(Status.MISMATCH)


def _verify_library(
    library: str,
    expected: Path | None,
    packages: list[str],
    functions: list[str],
    output: Literal["text", "json"],
    junit: Path | None,
) -> None:
    from parity import libraries

    run = libraries.verify(library, expected=expected, packages=packages, functions=functions)
    typer.echo(run.report(output))
    if junit:
        write_atomically(junit, run.report("junit"))
    if not run.passed:
        raise typer.Exit(Status.MISMATCH)
