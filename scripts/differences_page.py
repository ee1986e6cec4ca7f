"""The register as a page for people who have used these packages and papers."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from parity._rsession.packages import PINS
from parity.validation import register
from parity.validation.differences import look_up, minimal_call
from parity.validation.register import DifferenceKind, Erratum, KnownDifference

_INTRODUCTION = """\
# Known differences and errata

<!-- Written by scripts/generated_pages.py from the register in reference/. -->

A twin follows R's conventions and documented behaviour. The register lists the inputs on which its result is
nevertheless not R's. Each entry says when that happens, and gives a small input that shows it. Every run of
`parity verify` checks that R still differs on that input, that our value matches an independent check, and
that the twin warns of a defect and of nothing else.

| Kind | Meaning | The twin |
|---|---|---|
| defect | R contradicts its own documented method | Gives the right value, with an `RDefectWarning` |
| imprecision | R's method is right, but rounding or a solver's settings move the result \
| Gives the precise value, quietly |
| invalid input | R answers input that its help page rules out, or that has no answer \
| Refuses it or gives NaN, unless it can mean only one thing |
| change between versions | Two [recorded versions](versions.md) of a package differ | Follows one of them |

`parity differences kappa2` prints the entries of a function, and `parity.validation.differences.look_up`
returns them. The kinds, and what each defect can do to a result, are model-labelled from R's help pages and
its output.
"""


def _paragraph(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 120, break_on_hyphens=False, break_long_words=False) + "\n"


def _table(rows: Sequence[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]]) + "\n"


def _package(entry: KnownDifference) -> str:
    """A difference in what R prints or draws is found through a function of parity's evidence."""
    package = entry.functions[0].partition("::")[0]
    return package if package in PINS else next(iter(entry.versions))


def _counts(entries: Sequence[KnownDifference]) -> str:
    counted = Counter((_package(entry), entry.kind) for entry in entries)
    packages = [package for package in PINS if any(counted[package, kind] for kind in DifferenceKind)]
    rows = [[package, *(counted[package, kind] for kind in DifferenceKind)] for package in packages]
    totals = [sum(entry.kind is kind for entry in entries) for kind in DifferenceKind]
    return _table([["Package", *DifferenceKind], *rows, ["All", *totals]])


def _link(entry: KnownDifference) -> str:
    name = entry.id.removeprefix(f"{_package(entry)}-")
    link = f"[{name}](#{entry.id.lower()})"
    return f"**{link}**" if entry.harm is register.Harm.CONCLUSION else link


def _alphabetical(function: str) -> tuple[str, str]:
    return function.casefold(), function


def _by_function(entries: Sequence[KnownDifference]) -> str:
    rows = [["Function", "Defects", "Other entries"]]
    for function in sorted({each for entry in entries for each in entry.functions}, key=_alphabetical):
        own = [entry for entry in entries if function in entry.functions]
        defects = [entry for entry in own if entry.kind is DifferenceKind.DEFECT]
        others = [entry for entry in own if entry not in defects]
        rows.append([f"`{function}`", *(", ".join(map(_link, part)) for part in (defects, others))])
    return _table(rows)


def _difference(entry: KnownDifference) -> Iterator[str]:
    functions, releases = ", ".join(f"`{name}`" for name in entry.functions), map(str, entry.releases)
    yield f"### {entry.id}\n"
    yield _paragraph(f"**{entry.title}** ({entry.standing}). Affects {functions}, in {', '.join(releases)}.")
    yield _paragraph(entry.cause)
    yield f"```r\n{minimal_call(entry)}\n```\n"
    yield _paragraph(f"Checked against: {entry.check}")


def _printed_figures(entry: Erratum) -> Iterator[str]:
    yield f"### {entry.title}\n"
    covered = f" Printed figures affected: {len(entry.printed)}." if entry.printed else ""
    yield _paragraph(f"Entry `{entry.id}`, in {entry.paper}.{covered} {entry.cause}")
    yield _paragraph(f"Checked against: {entry.check}")


def page() -> str:
    known, entries = register.load(), look_up()
    parts = [_INTRODUCTION, _counts(entries), "## By function\n"]
    parts += ["An entry in bold can change a conclusion.\n", _by_function(entries)]
    for package in PINS:
        if own := [entry for entry in entries if _package(entry) == package]:
            parts += [f"## {package}\n", *(part for entry in own for part in _difference(entry))]
    sections = {
        "Errata": known.errata,
        "Figures that the printed inputs do not determine": known.undetermined,
    }
    for title, found in sections.items():
        parts += [f"## {title}\n", *(part for entry in found for part in _printed_figures(entry))]
    return "\n".join(parts)
