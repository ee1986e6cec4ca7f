"""The report of a migration."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from parity import __version__
from parity._core.text import text_table
from parity._rsession.packages import PINS, is_recorded
from parity.migrate._explain import Cause, CheckedCell
from parity.migrate._migrate import Migration
from parity.migrate._passages import Fate, variables_in
from parity.migrate._replay import Outcome
from parity.migrate._trace import Omission
from parity.validation._internal import register, show

_MEANINGS = {
    Cause.ROUNDING: "R rounds these values. Ours round to them.",
    Cause.SOLVER: "R's solver stops early by default. Run again to full precision, R gives our values.",
    Cause.SCATTER: "These are R's values but for digits that change in R with the last bits of the data.",
    Cause.IMPRECISION: "Rounding or a solver moves R's values here. Ours match an independent check.",
    Cause.INVALID_INPUT: "R answers input that it should not. Our values match an independent check.",
    Cause.DEFECT: "R is wrong here. Our values match an independent check, and the twin warns.",
    Cause.UNDETERMINED: (
        "Our variance components and R's give the same likelihood and the same coefficients, so the data "
        "cannot tell them apart. Interpret neither; the model has more of them than the data determine."
    ),
    Cause.INHERITED: (
        "These calls were given a result that differs from R's for a cause named in this report, "
        "and differ about as much. Our values are not confirmed."
    ),
    Cause.CHANGE: (
        "Your version of the package differs here from the one that the twin follows, "
        "and no argument gives its result. Our values are not compared with R."
    ),
    Cause.MISMATCH: "Ours and R's differ, and nothing explains it. Find out why before relying on them.",
}
_SCOPE = (
    "Each translated statement was run, and changed, printed and wrote the values that R's did. One that is "
    "captured has no such translation: the Python script goes on from the values that R had, which will not "
    "follow a change to your data. Plots are redrawn, and are not compared with R's."
)


def _counts(cells: Sequence[CheckedCell]) -> str:
    counted = Counter(checked.finding for checked in cells)
    return ", ".join(f"{counted[finding]:,} {finding}" for finding in Cause if counted[finding])


def _result(outcome: Outcome) -> str:
    if outcome.fails_alike:
        return "fails, as in R"
    if outcome.obstacle:
        return "NOT CARRIED OVER"
    return f"cells: {_counts(outcome.cells)}" if outcome.cells else "drawn"


def _heading(outcome: Outcome) -> str:
    return f"Line {outcome.traced.line}: {outcome.traced.source}"


def _differences(outcome: Outcome, finding: Cause, most: int | None) -> Iterator[str]:
    cells = [checked.cell for checked in outcome.cells if checked.finding is finding]
    if not cells:
        return
    yield f"\n{_heading(outcome)}"
    titles = {entry.id: entry.title for entry in register.load().differences} if cells[0].entries else {}
    for entry in sorted({entry for cell in cells for entry in cell.entries} & set(titles)):
        yield f"  {titles[entry]} (`{entry}` in the list of known differences)"
    yield from (f"  Note: {note}" for note in dict.fromkeys(cell.note for cell in cells[:most]) if note)
    rows = [[cell.path, show(cell.ours)[:40], show(cell.reference)[:40]] for cell in cells[:most]]
    yield textwrap.indent(text_table([["cell", "ours", "R"], *rows]), "  ")
    if len(cells) > len(rows):
        yield f"  and {len(cells) - len(rows):,} more"


def _problems(migration: Migration, most: int | None) -> Iterator[str]:
    if migration.left_behind:
        yield "\nNot carried over"
    reasons = Counter((_heading(outcome), outcome.obstacle) for outcome in migration.left_behind)
    for (heading, reason), times in reasons.items():
        yield f"\n{heading}{f' ({times:,} times)' if times > 1 else ''}\n  {reason}"
    yield from _omitted(migration.omissions)
    if migration.incomplete:
        yield "\nThe script prints or saves parts of these results that their twins do not compute"
    for heading, parts in {
        _heading(outcome): outcome.lacking_in_r for outcome in migration.incomplete
    }.items():
        yield f"\n{heading}\n  {parts}"
    yield from _sections(migration, (Cause.MISMATCH, Cause.CHANGE, Cause.UNDETERMINED, Cause.DEFECT), most)
    yield from _sections(migration, (Cause.INVALID_INPUT, Cause.IMPRECISION, Cause.INHERITED), most)
    yield from _added(migration)
    yield from _frozen(migration)
    if skipped := [passage.statement for passage in migration.passages if passage.statement.skipped]:
        yield "\nSkipped\n"
        yield from (f"Line {one.line}: {one.first_line}\n  {' '.join(one.skipped)}" for one in skipped)
    if migration.figures:
        yield "\nPlots that are not redrawn, since no twin draws them\n"
    yield from (f"Line {figure.line}: {figure.first_line}" for figure in migration.figures)


def _omitted(omissions: Sequence[Omission]) -> Iterator[str]:
    if omissions:
        yield "\nResults left behind"
    yield from (f"\nLine {line}: {source}\n  {reason}" for line, source, reason in omissions)


def _frozen_lines(migration: Migration) -> list[str]:
    lines = []
    for passage in migration.passages:
        statement = passage.statement
        if passage.fate is Fate.CAPTURED or passage.bindings:
            lines.append(f"Line {statement.line}: {statement.first_line}\n  {passage.reason}")
        elif passage.fate is Fate.TRANSLATED:
            lines += [f"Line {statement.line}: the argument {argument}" for argument in passage.frozen]
    return lines


def _frozen(migration: Migration) -> Iterator[str]:
    if lines := _frozen_lines(migration):
        yield "\nFrozen at R's values. These will not follow a change to the data.\n"
        yield from dict.fromkeys(lines)


def _liveness(migration: Migration) -> str:
    """Whether the Python script follows the user's data."""
    reads = any(
        "FOLDER" in variables_in(passage.lines)[0] and "read" in str(passage.code)
        for passage in migration.passages
    )
    start = "The Python script reads your data" if reads else "The Python script reads no data file"
    if not _frozen_lines(migration):
        return f"{start}, and nothing in it is frozen."
    return f"{start}, {'but' if reads else 'and'} what is listed below is frozen at R's values."


def _added(migration: Migration) -> Iterator[str]:
    steps = [outcome.step for outcome in migration.outcomes if outcome.step]
    if lines := [f"Line {step.traced.line}: {argument}" for step in steps for argument in step.added]:
        yield "\nAdded, to give the results of your version of the package. The twins follow another.\n"
        yield from dict.fromkeys(lines)


def _is_used(outcome: Outcome, finding: Cause, migration: Migration) -> bool:
    """Whether the script prints, saves or picks a number that differs."""
    call = outcome.traced
    given = (path for passage in migration.passages for path in passage.statement.results)
    paths = [*call.picked, *(path[1:] for path in given if path[0] == call.number)]
    cells = [checked.cell.path for checked in outcome.cells if checked.finding is finding]
    return any(not path or cell.startswith(path[0]) for path in paths for cell in cells)


def _defects(migration: Migration, most: int | None) -> Iterator[str]:
    """Each defect once, at the first call whose differing number the script uses. Those come first."""
    by_entry: dict[tuple[str, ...], list[Outcome]] = {}
    for outcome in migration.outcomes:
        entries = {entry for c in outcome.cells if c.finding is Cause.DEFECT for entry in c.cell.entries}
        if entries:
            by_entry.setdefault(tuple(sorted(entries)), []).append(outcome)
    found = [
        (next((o for o in group if _is_used(o, Cause.DEFECT, migration)), None), group)
        for group in by_entry.values()
    ]
    for used, outcomes in sorted(found, key=lambda pair: pair[0] is None):
        shown = used or outcomes[0]
        yield from _differences(shown, Cause.DEFECT, most)
        if used is None:
            yield "  The script neither prints these numbers nor picks them out."
        if others := sorted({outcome.traced.line for outcome in outcomes} - {shown.traced.line}):
            yield f"  Also at line{'s' * (len(others) > 1)} {', '.join(map(str, others))}."


def _sections(migration: Migration, findings: Sequence[Cause], most: int | None) -> Iterator[str]:
    for finding in findings:
        each = (line for outcome in migration.outcomes for line in _differences(outcome, finding, most))
        if lines := list(_defects(migration, most) if finding is Cause.DEFECT else each):
            yield from (f"\n{finding[0].upper()}{finding[1:]}. {_MEANINGS[finding]}", *lines)


def _totals(migration: Migration) -> Iterator[str]:
    calls, carried = len(migration.outcomes), len(migration.carried)
    yield f"{carried:,} of {calls:,} calls in {migration.script.name} carried over."
    fates = Counter(passage.fate for passage in migration.passages)
    counted = ", ".join(f"{fates[fate]:,} {fate}" for fate in Fate if fates[fate])
    yield f"{len(migration.passages):,} statements: {counted}."
    yield _liveness(migration)
    if lines := sorted({omission.line for omission in migration.omissions}):
        noun = "lines" if len(lines) > 1 else "line"
        yield f"Results are left behind at {noun} {', '.join(map(str, lines))}."
    if cells := [checked for outcome in migration.outcomes for checked in outcome.cells]:
        yield f"{len(cells):,} cells: {_counts(cells)}."
    for name, version in migration.versions.items():
        if name in PINS and not is_recorded(name, version):
            recorded = " and ".join(PINS[name].recorded)
            yield f"R ran {name} {version}, but the twins are proved against {recorded}."


def summary(migration: Migration) -> str:
    """For the terminal: the totals, and what needs attention."""
    return "\n".join([*_totals(migration), *_problems(migration, 5)])


def report(migration: Migration) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in migration.versions.items())
    rows = [[str(o.traced.line), o.traced.function, _result(o)] for o in migration.outcomes]
    statements = [
        [
            str(p.statement.line),
            p.fate,
            textwrap.shorten(p.statement.first_line, 50, placeholder=" ..."),
            p.reason,
        ]
        for p in migration.passages
    ]
    lines = [
        f"Migration of {migration.script.name} by parity {__version__}, against {versions}\n",
        *_totals(migration),
        "\n" + textwrap.fill(_SCOPE, 100) + "\n",
        text_table([["line", "statement", "source", "why"], *statements], left=4) + "\n",
        text_table([["line", "function", "result"], *rows], left=3),
        *_problems(migration, None),
        *_sections(migration, (Cause.SCATTER, Cause.SOLVER, Cause.ROUNDING), 5),
    ]
    return "\n".join(lines) + "\n"
