"""The commands that messages suggest, made to work as they are printed."""

import re
import shlex
import sys
from collections.abc import Iterable

from casebook.history.run import Run

_SUGGESTED = re.compile(
    r"\bcasebook (archive|calibrate|check|compare|export|history|merge|regrade|relay|report|resume|run"
    r"|sync|triage|verify)(?=`| --)"
)


def faults_of(run: Run) -> list[str]:
    return [run.why_ungraded(key) for key in run.unfinished()]


def finishing_commands(run: int, faults: Iterable[str]) -> list[str]:
    """`resume` grades by the run's own key and checker, so it cannot help where those had to be mended."""
    needed = set(map(_finished_by, faults)) or {"resume"}
    return [f"casebook {name} --run {run}" for name in ("resume", "relay", "regrade") if name in needed]


def needs_new_run(fault: str) -> bool:
    """The recorded answer lacks what a rule is about, so nothing can grade it."""
    return fault.endswith(", and run again.") or "Ask a model or an app with " in fault


def _finished_by(fault: str) -> str:
    if "casebook relay" in fault:
        return "relay"
    return "regrade" if "casebook regrade" in fault and "casebook resume" not in fault else "resume"


def with_bank(message: str, bank: str | None) -> str:
    """A message whose commands name the bank as the user did."""
    if not bank:
        return message
    plain = re.fullmatch(r"[\w@%+=:,./-]+", bank)
    typed = bank if plain else f'"{bank}"' if sys.platform == "win32" else shlex.quote(bank)
    return _SUGGESTED.sub(lambda found: f"{found[0]} {typed}", message)
