"""Carry over a statement that has no translation: its calls on R's arguments, and its variables' values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from parity.errors import InputError, UnsupportedError
from parity.migrate._calls import CallChecker
from parity.migrate._explain import Cause
from parity.migrate._passages import Fate, Passage
from parity.migrate._replay import Outcome
from parity.migrate._sameness import EDITED, OTHER, RESULT, calls_behind, has_numbers, is_data, marker
from parity.migrate._steps import StepArgument
from parity.migrate._trace import Change, Encoded, Trace
from parity.migrate._translate.expressions import EACH_ROW, Traits
from parity.migrate._translate.script import ScriptState
from parity.r._internal import STREAM, seed_behind
from parity.validation._internal import comment, literal


def seeding(state: Encoded, script: ScriptState) -> list[str]:
    """What puts the twins' random stream at this state of R's, if it is not there."""
    if (words := [int(word) % 2**32 for word in state["values"][1:]]) == STREAM.state:
        return []
    if (seed := seed_behind(words)) is not None:
        return [f"base.set_seed({seed})"]
    return [f"base.set_random_seed({script.captured.keep('state', state)})"]


def seeding_of_call(outcome: Outcome, trace: Trace, script: ScriptState) -> list[str]:
    if outcome.step is None or outcome.step.state is None or outcome.traced.state is None:
        return []
    return seeding(trace.values[outcome.traced.state], script)


def traits_in_r(change: Change, value: Encoded, drafted: Traits | None = None) -> Traits:
    """What R knows of a variable's new value, in place of what its translation has guessed."""
    return replace(
        drafted or Traits(),
        groups=EACH_ROW if "rowwise_df" in change.classes else tuple(change.groups),
        is_matrix=isinstance(value, dict) and len(value.get("dim", ())) == 2,
        is_tibble="tbl_df" in change.classes,
        is_counts="table" in change.classes,
    )


def remarks(outcome: Outcome) -> Iterator[str]:
    """What a reader of the Python script should know about a call."""
    assert outcome.step
    version = f"version of {outcome.traced.package} that R ran"
    if outcome.lacking:
        yield comment(f"The twin does not compute {outcome.lacking_in_r}.")
    if outcome.step.dropped:
        yield comment(f"Without {', '.join(outcome.step.dropped)}, which change no result.")
    if outcome.step.added:
        yield comment(f"{', '.join(outcome.step.added)} gives the result of the {version}.")
    if outcome.finding is Cause.CHANGE:
        yield comment(f"The {version} gives another result; see the report.")


class Capture:
    def __init__(
        self,
        trace: Trace,
        outcomes: Sequence[Outcome],
        script: ScriptState,
        variables: dict[str, Any],
        checker: CallChecker,
    ) -> None:
        self._trace, self._script, self._variables, self._checker = trace, script, variables, checker
        self._outcomes = outcomes
        self._by_variable = {outcome.step.variable: outcome for outcome in outcomes if outcome.step}
        self._passage: Passage

    def carry(self, passage: Passage) -> None:
        self._passage, statement = passage, passage.statement
        passage.code, passage.calls, passage.frozen = [], [], []
        if passage.fate is not Fate.NOT_NEEDED:
            carried = [outcome for outcome in self._script.calls if outcome.step]
            for outcome in carried:
                target = outcome.traced.target if len(carried) == 1 else None
                self._call(outcome, self._script.variable(target) if target else None)
            self._prints()
            passage.omissions = list(statement.omissions)
            if passage.omissions or len(carried) < len(self._script.calls):
                passage.fate = Fate.LEFT_BEHIND
        for change in statement.changes:
            self.bind(passage, change, is_needed=passage.fate is not Fate.NOT_NEEDED)

    def _run(self, line: str) -> None:
        exec(line, self._variables)
        self._passage.code += line.split("\n")

    def _holder(self, outcome: Outcome) -> str:
        """The variable that holds a call's result. If none does any more, the call is made again."""
        if (result := self._checker.results.get(outcome.traced.number)) is not None:
            for name, value in self._variables.items():
                if value is result:
                    return name
        return self._call(outcome)

    def _argument(self, argument: StepArgument) -> StepArgument:
        definition = argument.definition
        if definition and definition.node is None:
            self._run(definition.source)
        elif definition:
            kept = self._script.captured.keep(definition.wish, definition.node)
            if argument.uses is None:
                return argument._replace(source=kept)
            edited = self._holder(self._by_variable[argument.uses])
            return argument._replace(source=f"base.modifyList({edited}, {kept})")
        if argument.uses is None:
            return argument
        return argument._replace(source=re.sub(r"(?<!\")\b\w+\b(?!\")", self._result, argument.source))

    def _result(self, word: re.Match[str]) -> str:
        """The plan has its own names for results."""
        return self._holder(self._by_variable[word[0]]) if word[0] in self._by_variable else word[0]

    def _call(self, outcome: Outcome, variable: str | None = None) -> str:
        assert outcome.step
        step = replace(outcome.step, arguments=list(map(self._argument, outcome.step.arguments)))
        step = replace(
            step, variable=variable or self._script.names.take(outcome.traced.target or outcome.traced.name)
        )
        if outcome.traced.scalars:
            self._passage.code.append(comment(f"With {outcome.traced.scalars}"))
        for line in seeding_of_call(outcome, self._trace, self._script):
            self._run(line)
        self._checker.expect([outcome], "replay")
        self._run(step.source)
        STREAM.state = outcome.stream if step.state else STREAM.state
        self._passage.calls += self._checker.made
        self._passage.frozen += step.frozen
        self._script.traits.pop(step.variable, None)
        return step.variable

    def _prints(self) -> None:
        """The results that R printed, whole or in part."""
        nodes = (self._trace.kept(number) for number in self._passage.statement.printed)
        whole = [(found[-1],) for node in nodes if (found := calls_behind(node, self._checker.results))]
        # Of a call that a loop repeats, the origins do not tell which pass was printed.
        parts = [tuple(path) for path in self._passage.statement.results if len(path) > 1 or not whole]
        for number, *path in dict.fromkeys([*whole, *parts]):
            outcome = self._outcomes[number - 1]
            if outcome.step and not outcome.step.draws and tuple(path) not in outcome.lacking:
                source = self._holder(outcome) + "".join(f"[{literal(name)}]" for name in path)
                label = f"{literal(str(path[-1]))}, " if path else ""
                self._passage.code.append(f"print({label}{source})")

    def _source(self, name: str, node: Encoded) -> str:
        """Python for a value of R's: a result, data, or a list of either."""
        if marker(node, RESULT):
            if not (numbers := calls_behind(node, self._checker.results)):
                raise UnsupportedError("its call did not carry over")
            return self._holder(self._outcomes[numbers[-1] - 1])
        if edited := marker(node, EDITED):
            return f"base.modifyList({', '.join(self._source(name, part) for part in edited['values'])})"
        if is_data(node):
            return self._script.captured.keep(name, node) if isinstance(node, dict) else literal(node)
        if node["type"] != "list" or marker(node, OTHER):
            raise UnsupportedError("it is no data")
        items = [self._source(name, item) for item in node["values"]]
        if "names" not in node:
            return f"[{', '.join(items)}]"
        pairs = (f"{literal(key)}: {item}" for key, item in zip(node["names"], items, strict=True))
        return f"{{{', '.join(pairs)}}}"

    def bind(self, passage: Passage, change: Change, *, is_needed: bool) -> None:
        """Leave a variable at the value that the passage gave it in R."""
        self._passage = passage
        variable, node = self._script.variable(change.name), self._trace.kept(change.number)
        if change.notes and isinstance(node, dict):
            node["notes"] = change.notes
        is_result = change.result in self._checker.results
        self._script.functions.pop(change.name, None)
        self._script.traits[variable] = traits_in_r(change, node)
        try:
            if marker(node, OTHER) == "figure" or not (is_needed or is_data(node)):
                self._script.figures.add(change.name)
                raise UnsupportedError("it is not needed")
            is_own = is_result and self._variables.get(variable) is self._checker.results[change.result or 0]
            source = variable if is_own else self._source(variable, node)
            eval(source, self._variables)  # A twin may refuse an edit.
        except (InputError, UnsupportedError):
            self._variables.pop(variable, None)
            return
        if source != variable:
            self._passage.bindings[variable] = f"{variable} = {source}"
            exec(self._passage.bindings[variable], self._variables)
            if change.is_computed and is_data(node) and has_numbers(node):
                self._passage.computed.add(variable)
