"""Taking in derived time limits, so that later runs here share a board with the other copy's."""

from collections.abc import Callable
from pathlib import Path

from casebook.errors import CasebookError
from casebook.merging.kept_files import keep
from casebook.problems.time_limits import FOLDER, stored_limit_ms, stored_limits


def take_time_limits(root: Path, theirs: Path, notify: Callable[[str], None]) -> None:
    """A problem has one limit, so ours is never replaced or given a rival."""
    for problem_hash, source in stored_limits(theirs).items():
        if not source.resolve().is_relative_to(theirs.resolve()):
            continue
        name = f"{FOLDER}/{source.name}"
        try:
            their_ms, our_ms = stored_limit_ms(theirs, problem_hash), stored_limit_ms(root, problem_hash)
        except CasebookError as error:
            notify(f"The other copy's time limit in {name} was not taken in. {error}")
            continue
        if our_ms is None:
            keep(source, root / name)
            notify(f"The other copy's time limit of {their_ms} ms was taken in, as {name}.")
        elif our_ms != their_ms:
            notify(
                f"The other copy has a time limit of {their_ms} ms in {name}, and yours is {our_ms} ms. "
                "Yours stays. Runs under the two limits never share a board, so agree on one."
            )
