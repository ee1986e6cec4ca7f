"""What the other packages may use of `parity.validation`, beside its public names."""

from parity.validation import register, stored
from parity.validation.cells import Cells, Scalar, first_match, flatten, for_json, show
from parity.validation.changes import judge_release
from parity.validation.compare import (
    ANSWERS,
    OUTCOME,
    REFUSES,
    UNSUPPORTED,
    Answer,
    AskR,
    Ruler,
    answer_of,
    compare,
    consult,
    our_answer,
    r_answer,
)
from parity.validation.contracts import (
    Case,
    Contract,
    Rules,
    contract_for,
    contracts_of,
    evaluate,
    map_arguments,
    python_function,
    script_of,
    tidied,
)
from parity.validation.fuzz.breed import map_data, map_numbers
from parity.validation.implementations import Adapter, Implementation, choose, decline
from parity.validation.library_trials import call_of, reduced, trials_of
from parity.validation.operations import diagnose, report, verify
from parity.validation.python_source import Names, call_source, comment, literal
from parity.validation.r_reference import RReference
from parity.validation.register import DifferenceKind, KnownDifference
from parity.validation.reports.entries import describe_entries
from parity.validation.reports.tally import by_kind, in_words
from parity.validation.sources import OracleR, ask
from parity.validation.tolerances import (
    APPROXIMATE_SCORES,
    CLOSED_FORM,
    ITERATIVE,
    LOOSE_SOLVER,
    LOOSE_SOLVER_SE,
    ROUGH_REFITS,
    ROUNDED_BY_R,
    SIMULATED,
    Tolerance,
)
from parity.validation.trials import Trial
from parity.validation.verdicts import ABSENT, Cell, Run, Verdict

__all__ = [
    "ABSENT",
    "ANSWERS",
    "APPROXIMATE_SCORES",
    "CLOSED_FORM",
    "ITERATIVE",
    "LOOSE_SOLVER",
    "LOOSE_SOLVER_SE",
    "OUTCOME",
    "REFUSES",
    "ROUGH_REFITS",
    "ROUNDED_BY_R",
    "SIMULATED",
    "UNSUPPORTED",
    "Adapter",
    "Answer",
    "AskR",
    "Case",
    "Cell",
    "Cells",
    "Contract",
    "DifferenceKind",
    "Implementation",
    "KnownDifference",
    "Names",
    "OracleR",
    "RReference",
    "Ruler",
    "Rules",
    "Run",
    "Scalar",
    "Tolerance",
    "Trial",
    "Verdict",
    "answer_of",
    "ask",
    "by_kind",
    "call_of",
    "call_source",
    "choose",
    "comment",
    "compare",
    "consult",
    "contract_for",
    "contracts_of",
    "decline",
    "describe_entries",
    "diagnose",
    "evaluate",
    "first_match",
    "flatten",
    "for_json",
    "in_words",
    "judge_release",
    "literal",
    "map_arguments",
    "map_data",
    "map_numbers",
    "our_answer",
    "python_function",
    "r_answer",
    "reduced",
    "register",
    "report",
    "script_of",
    "show",
    "stored",
    "tidied",
    "trials_of",
    "verify",
]
