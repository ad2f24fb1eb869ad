"""The progress bar, on stderr."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from casebook.cli.render.terminal import _, say
from casebook.progress import Progress

_SECONDS_BETWEEN_FRAMES = 0.1
_SECONDS_BETWEEN_LOG_LINES = 30


@contextmanager
def progress_shown() -> Iterator[Callable[[Progress], None]]:
    """A bar on a terminal. A log gets a plain line now and then."""
    terminal = sys.stderr.isatty()
    pause = _SECONDS_BETWEEN_FRAMES if terminal else _SECONDS_BETWEEN_LOG_LINES
    due = time.monotonic() + (0 if terminal else pause)
    with ExitStack() as stack:
        draw = _bar(stack) if terminal else _log

        def watch(progress: Progress) -> None:
            nonlocal due
            if progress.total and (time.monotonic() >= due or (terminal and progress.done == progress.total)):
                due = time.monotonic() + pause
                draw(progress)

        yield watch


def _counts(progress: Progress) -> str:
    counts = _(
        "{answered:,} answered, {passed:,} passed, {failed:,} failed",
        answered=progress.answered,
        passed=progress.passed,
        failed=progress.failed,
    )
    return _.listed([counts, f"${progress.cost_usd:,.4f}"]) if progress.cost_usd else counts


def _log(progress: Progress) -> None:
    say(
        _(
            "{done:,} of {total:,}: {counts}",
            done=progress.done,
            total=progress.total,
            counts=_counts(progress),
        ),
        err=True,
    )


def _bar(stack: ExitStack) -> Callable[[Progress], None]:
    from rich import progress as bars
    from rich.console import Console

    columns = (bars.BarColumn(24), bars.MofNCompleteColumn(), "{task.description}", bars.TimeElapsedColumn())
    bar = bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("")
    stack.callback(bar.stop)

    def draw(progress: Progress) -> None:
        bar.update(task, total=progress.total, completed=progress.done, description=_counts(progress))
        if progress.done < progress.total:
            bar.start()
        else:
            bar.stop()

    return draw
