"""What each method of `Workspace` does."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from casebook.commands import archive as archive
    from casebook.commands import calibrate as calibrate
    from casebook.commands import capture as capture
    from casebook.commands import check as check
    from casebook.commands import choices as choices
    from casebook.commands import columns as columns
    from casebook.commands import compare as compare
    from casebook.commands import connect as connect
    from casebook.commands import doctor as doctor
    from casebook.commands import export as export
    from casebook.commands import freeze as freeze
    from casebook.commands import generate as generate
    from casebook.commands import history as history
    from casebook.commands import import_cases as import_cases
    from casebook.commands import init as init
    from casebook.commands import leaderboard as leaderboard
    from casebook.commands import mark as mark
    from casebook.commands import merge as merge
    from casebook.commands import regrade as regrade
    from casebook.commands import relay as relay
    from casebook.commands import report as report
    from casebook.commands import resume as resume
    from casebook.commands import review as review
    from casebook.commands import royale as royale
    from casebook.commands import run as run
    from casebook.commands import saved_models as saved_models
    from casebook.commands import sync as sync
    from casebook.commands import triage as triage
    from casebook.commands import verdicts as verdicts
    from casebook.commands import verify as verify
else:

    def __getattr__(name: str) -> object:
        """A command's module loads on first use, so that no command pays for the others."""
        if not find_spec(f"{__name__}.{name}"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f"{__name__}.{name}")
