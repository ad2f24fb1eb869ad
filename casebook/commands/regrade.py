"""`regrade`: a run's stored answers, graded again as a new run."""

from casebook.analysis.baselines import find_run
from casebook.commands.run import execute_and_publish
from casebook.context import Context
from casebook.options import RunOptions
from casebook.planning.option_precedence import resolve
from casebook.planning.regrade_plan import plan_regrade, stored_options
from casebook.reports.results import Report


def regrade(context: Context, run: int | str | None, flags: RunOptions) -> Report:
    source = context.history.load(find_run(context.history.summaries(), run).number)
    options = resolve(context.settings, flags, stored_options(context, source.header, flags))
    bank, plan = plan_regrade(context, source, options)
    return execute_and_publish(context, bank, [plan], options)
