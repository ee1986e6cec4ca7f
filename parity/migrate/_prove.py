"""Translate each statement, run it, and keep it only if it does what R's did."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from os.path import relpath
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from parity._rsession.packages import TWINNED
from parity.errors import InputError, UnsupportedError
from parity.migrate._calls import CallChecker
from parity.migrate._capture import Capture, seeding, seeding_of_call, traits_in_r
from parity.migrate._functions import libraries
from parity.migrate._passages import Fate, Passage, variables_in
from parity.migrate._replay import Outcome
from parity.migrate._sameness import is_same, prints_the_same, same_tokens
from parity.migrate._steps import PLOTS
from parity.migrate._trace import Statement, Trace
from parity.migrate._translate import statements
from parity.migrate._translate.expressions import Traits
from parity.migrate._translate.script import ScriptState, UserFunction
from parity.migrate._translate.table import NotNeededError
from parity.migrate._translate.translator import Translator
from parity.r import readxl
from parity.r._internal import STREAM, Node, parse_statement
from parity.validation._internal import comment, literal
from parity.validation.errors import SuiteError
from parity.validation.migration import twins_through

_LOOK_AT_DATA = re.compile(r"(print\()?(summary|skim)\([^()]*\)\)?")
_DRAWS_NUMBERS = re.compile(r"\bbase\.(sample|runif|rnorm)\b")
_LOG = logging.getLogger(__name__)


def _syntax(statement: Statement) -> Node | str:
    """The statement as a block with its comments, or else why it cannot be read."""
    try:
        return parse_statement(statement.source + (statement.after or ""))
    except (InputError, UnsupportedError):
        return "parity does not read all of its syntax"


def _comments(statement: Statement, syntax: Node | str) -> list[str]:
    """The comments and blank lines above a statement, and the comments within it."""
    lines = (line.strip() for line in statement.above if not line.startswith("#|"))  # A chunk's options.
    above = [line and statements.comment_of(Node("comment", line)) for line in lines]
    within = () if isinstance(syntax, str) or any(map(statements.is_ggplot, syntax.parts)) else syntax.parts
    return above + [statements.comment_of(node) for node in within if node.kind == "comment"]


def _table(path: Path) -> list[Any]:
    """The values in a file that a script wrote, without the numbers of its rows."""
    if path.suffix.lower() == ".xlsx":
        return [table.to_numpy() for table in pd.read_excel(path, sheet_name=None, header=None).values()]
    lines = path.read_text(encoding="utf-8").splitlines()
    if lines and lines[0].startswith((",", '"",')):
        return [line.partition(",")[2] for line in lines[1:]]
    return list(lines)


def _reached(node: Node, functions: Mapping[str, UserFunction]) -> list[str]:
    """The script's functions that a statement names, directly or through others."""
    found, trees = list[str](), [node]
    while trees:
        names = (part.value for part in trees.pop().walk() if part.kind in ("name", "call"))
        new = [name for name in dict.fromkeys(names) if name in functions and name not in found]
        found += new
        trees += [functions[name].syntax for name in new]
    return found


class Prover:
    """`scratch` is an empty folder, where the translations write their files."""

    def __init__(self, trace: Trace, outcomes: Sequence[Outcome], scratch: Path) -> None:
        self._trace, self._outcomes, self._scratch = trace, outcomes, scratch
        self._syntax = [_syntax(statement) for statement in trace.statements]
        nodes = [node for tree in self._syntax if isinstance(tree, Node) for node in tree.walk()]
        words = {str(node.value).partition("::")[0] for node in nodes} | trace.versions.keys()
        self.script = ScriptState(nodes, [name for name in TWINNED if name in words], folder=trace.folder)
        self._printed: list[Any] = []
        self.variables = libraries() | {
            "HERE": scratch,
            "FOLDER": trace.folder,
            "captured": self.script.captured,
        }
        self.variables["print"] = self._print
        self.variables["readxl"] = SimpleNamespace(read_excel=self._read_excel)
        self._sheets: dict[str, pd.DataFrame] = {}
        self.variables["graphics"] = SimpleNamespace(text=self._annotate, abline=lambda **lines: None)
        self._checker = CallChecker()
        self._in_r: dict[str, int] = {}
        """The number of each variable's latest value in R, by its Python name."""
        self._capture = Capture(trace, outcomes, self.script, self.variables, self._checker)

    def _print(self, *values: Any, sep: str = " ", end: str = "\n", file: Any = None) -> None:
        self._printed += values

    def _read_excel(self, path: str | Path, *args: Any, **kwargs: Any) -> pd.DataFrame:
        """A draft evaluates the start of a pipe again for each step, and a workbook is slow to read."""
        if (key := repr((path, Path(path).stat().st_mtime_ns, args, kwargs))) not in self._sheets:
            self._sheets[key] = readxl.read_excel(path, *args, **kwargs)
        return self._sheets[key].copy()

    def _annotate(self, x: Any, y: Any, labels: Any, **looks: Any) -> None:
        """The text on a plot is proved as printed text is."""
        self._print(labels)

    def passages(self) -> Iterator[Passage]:
        with twins_through(self._checker):
            for statement, syntax in zip(self._trace.statements, self._syntax, strict=True):
                passage = Passage(statement, comments=_comments(statement, syntax))
                changes = {self.script.variable(change.name): change.number for change in statement.changes}
                self._in_r |= changes
                passage.changes = set(changes)
                self._carry(passage, syntax)
                yield passage

    def _carry(self, passage: Passage, syntax: Node | str) -> None:
        statement = passage.statement
        self.script.calls, self.script.frozen, self.script.target = self._outcomes[statement.calls], [], ""
        self.script.annotations = statement.annotations
        plots = [outcome for outcome in self.script.calls if outcome.traced.name in PLOTS]
        if plots or statement.draws:
            self.script.has_plot = any(outcome.step for outcome in plots)
        try:
            if isinstance(syntax, str):
                raise UnsupportedError(syntax)
            passage.inputs = {
                self.script.variable(node.value) for node in syntax.walk() if node.kind == "name"
            }
            self._translate_somehow(passage, next(node for node in syntax.parts if node.kind != "comment"))
            return
        except NotNeededError as error:
            # Something that is not needed may stand beside a result, as in `cat(class(x), mad(x))`.
            is_needed = statement.has_results and not _LOOK_AT_DATA.fullmatch(statement.source)
            passage.fate, passage.reason = Fate.CAPTURED if is_needed else Fate.NOT_NEEDED, str(error)
        except (InputError, UnsupportedError) as error:
            _LOG.debug("Line %d: %s", statement.line, error)
            passage.fate, passage.reason = Fate.CAPTURED, str(error).rstrip(".")
        except SuiteError:
            raise
        except Exception as error:  # A translation that fails must not cost the user the others.
            _LOG.debug("Line %d", statement.line, exc_info=True)
            passage.fate, passage.reason = (
                Fate.CAPTURED,
                f"its translation fails ({type(error).__name__}: {error})",
            )
        self._capture.carry(passage)
        if statement.folder != self.script.folder:
            self._move(passage)

    def _move(self, passage: Passage) -> None:
        """Follow `setwd`."""
        step = Path(relpath(passage.statement.folder, self.script.folder)).as_posix()
        passage.fate, passage.reason = (
            Fate.TRANSLATED if passage.fate is Fate.NOT_NEEDED else passage.fate,
            "",
        )
        passage.code.append(f"FOLDER = FOLDER / {literal(step)}")
        self.script.folder = self.variables["FOLDER"] = passage.statement.folder

    def _translate_somehow(self, passage: Passage, node: Node) -> None:
        """With the script's functions as they stand, or else defined anew for what they are given here."""
        functions = self.script.functions
        used = {name: functions[name] for name in _reached(node, functions) if functions[name].lines}
        try:
            self._translate_taken_branches(passage, node)
        except Exception as error:
            if not used or isinstance(error, NotNeededError):
                raise
            anew = {name: UserFunction(function.syntax) for name, function in used.items()}
            functions |= anew
            for name in anew:
                self.variables.pop(self.script.variable(name), None)
            try:
                self._translate_taken_branches(passage, node)
            except Exception:
                functions |= used
                raise error from None
            passage.code[:0] = [line for function in anew.values() for line in function.lines]

    def _translate_taken_branches(self, passage: Passage, node: Node) -> None:
        """In full, or without the branches that R did not take, or also without idle assignments."""
        script = self.script
        untranslated = [function for function in script.functions.values() if not function.lines]
        stream, variables = STREAM.state, dict(self.variables)
        reached = (node, *(function.syntax for function in untranslated))
        words = {part.value for tree in reached for part in tree.walk() if part.kind == "call"}
        liberties = [(False, False)]
        liberties += [(True, False)] if words & {"if", "switch"} else []
        liberties += [(True, True)] if "{" in words else []
        for script.may_skip_branches, script.may_skip_assignments in liberties:
            try:
                self._translate(passage, node)
                break
            except Exception as error:
                _LOG.debug("Line %d, an attempt: %s", passage.statement.line, error)
                STREAM.state, script.frozen = stream, []
                self.variables.update(variables)
                for function in untranslated:
                    function.lines.clear()
                is_last = (script.may_skip_branches, script.may_skip_assignments) == liberties[-1]
                if is_last or isinstance(error, NotNeededError):
                    raise
        written = (*passage.code, *(line for function in untranslated for line in function.lines))
        if any("raise NotImplementedError" in line for line in written):
            passage.reason = "A branch that R did not take has no translation, and raises an error."

    def _translate(self, passage: Passage, node: Node) -> None:
        statement, script = passage.statement, self.script
        if statement.has_failed:
            raise UnsupportedError("it fails in R")
        if statement.skipped and not statement.calls.stop > statement.calls.start and not statement.changes:
            raise NotNeededError(" ".join(statement.skipped))
        t = Translator.at_top(script, self.variables)
        if function := statements.defined_by(t, node):
            script.functions[name := node.parts[0].value] = function
            passage.defines, passage.code = script.variable(name), function.lines
            self.variables.pop(passage.defines, None)
            return
        if lost := next(
            (outcome for outcome in script.calls if outcome.obstacle and not outcome.fails_alike), None
        ):
            raise UnsupportedError(f"`{lost.traced.name}` does not carry over")
        stream = STREAM.state
        self._checker.expect(script.calls, "draft")
        code = statements.statement(t, node, "print" if statement.is_shown else "drop")
        if code and all(line.startswith("#") for line in code):
            raise NotNeededError("None of its statements gives a result.")
        STREAM.state = stream
        code[:0] = self._seeding(statement, node, code)
        self._prove(statement, code, t)
        script.traits |= t.traits.maps[0]
        for change in statement.changes:
            value, variable = self._trace.kept(change.number), script.variable(change.name)
            script.traits[variable] = traits_in_r(change, value, script.traits.get(variable))
            script.functions.pop(change.name, None)
        passage.code = [*(comment(f"Frozen at R's values: {argument}") for argument in script.frozen), *code]
        passage.calls, passage.frozen = self._checker.made, script.frozen
        passage.prints_a_table = any(isinstance(x, pd.DataFrame | pd.Series) for x in self._printed)
        for change in (change for change in statement.changes if change.name in t.left_out):
            self._capture.bind(
                passage, change, is_needed=not isinstance(t.left_out[change.name], NotNeededError)
            )
        if passage.bindings:
            passage.reason = "Some assignments within it have no translation."

    def _seeding(self, statement: Statement, node: Node, code: list[str]) -> list[str]:
        """What takes R's random stream up, for a statement that draws and sets no seed of its own."""
        functions = self.script.functions
        text = "\n".join(
            [*code, *(line for name in _reached(node, functions) for line in functions[name].lines)]
        )
        if "base.set_seed(" in text:
            return []
        if statement.state and _DRAWS_NUMBERS.search(text):
            return seeding(self._trace.kept(statement.state), self.script)
        return [
            line for call in self.script.calls[:1] for line in seeding_of_call(call, self._trace, self.script)
        ]

    def _prove(self, statement: Statement, code: list[str], t: Translator) -> None:
        """Run the code for good. It must change, print and write what R's did."""
        for name, function in self.script.functions.items():
            if function.lines:
                exec("\n".join(function.lines), self.variables)
            else:
                self.variables.pop(self.script.variable(name), None)
        self._printed.clear()
        self._checker.expect(self.script.calls, "check")
        before = self._files()
        exec("\n".join(code), self.variables)
        if self._checker.leaves_a_plot_out:
            raise UnsupportedError("its translation leaves a plot out")
        made = sum(bool(made.outcome) for made in self._checker.made)
        if self.script.may_skip_assignments and made < sum(bool(call.step) for call in self.script.calls):
            raise UnsupportedError("its translation leaves a call out")
        changed = {self.script.variable(change.name) for change in statement.changes} | variables_in(code)[1]
        unneeded = {self.script.variable(name) for name in (*t.functions, *t.left_out)}
        for variable in (changed & self._in_r.keys()) - unneeded:
            ours: Any = self.variables.get(variable)
            if t.traits.get(variable, Traits()).counts_from_zero:
                ours = ours + 1
            if not is_same(ours, self._trace.kept(self._in_r[variable]), self._checker.results):
                _LOG.debug(
                    "%s\n%s\n%s", "\n".join(code), ours, str(self._trace.kept(self._in_r[variable]))[:2000]
                )
                raise UnsupportedError(f"its translation gives `{variable}` another value than R's")
        if not prints_the_same(self._printed, [self._trace.kept(number) for number in statement.printed]):
            _LOG.debug(
                "%s\n%s\n%s", "\n".join(code), self._printed, list(map(self._trace.kept, statement.printed))
            )
            raise UnsupportedError("its translation prints other values than R")
        for path in self._files().items() - before.items():
            if path[0].suffix != ".pkl" and path[0].name not in self.script.whole_files:
                self._prove_file(path[0])

    def _files(self) -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in self._scratch.iterdir()}

    def _prove_file(self, ours: Path) -> None:
        for folder in {path.parent for path in self.script.written}:
            with suppress(OSError, ValueError):
                if same_tokens(_table(ours), _table(folder / ours.name)):
                    return
        raise UnsupportedError(f"its translation writes other values to {ours.name} than R")
