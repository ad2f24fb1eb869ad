"""`royale`: one round of an elimination tournament, played as ordinary runs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from filelock import FileLock, Timeout
from msgspec.structs import replace

from casebook.analysis.peers import Bias, self_bias
from casebook.commands.resume import resume_runs
from casebook.commands.run import execute_and_publish
from casebook.context import Context
from casebook.errors import CasebookError, Unwritable
from casebook.history.hash_chain import FORMAT
from casebook.history.run import Run
from casebook.history.score_tab_format import numbers_in_use
from casebook.history.store import RunPlan
from casebook.history.tournaments import SCORES, Round, RoundBegun, RoundShown, Tournament, append
from casebook.options import (
    GateOptions,
    OutputOptions,
    RoyaleOptions,
    RunOptions,
    SuppliedOptions,
    has_supplied_answers,
    names,
    one_version,
    only,
    options_of,
)
from casebook.planning.judges import PEERS, refuse_external
from casebook.planning.option_precedence import resolve
from casebook.planning.run_plan import controls_for, new_id, plan_runs
from casebook.reports.reporter import Reporter
from casebook.reports.results import Report
from casebook.reports.round_review import round_review
from casebook.reports.round_tab import round_tab
from casebook.reports.rounds import PlayedRound, RoundResult, RoyaleResult, title_of
from casebook.reports.sentences import Sentences
from casebook.royale.artifacts import as_json, round_folder, write_answers, write_whole
from casebook.royale.lineup import ANEW, carried_over, check_lineup, chosen, lasting, tournaments_of
from casebook.royale.standings import decide, standing_of
from casebook.text import counted, excerpt, storable, suggestion

_MOST_FAULTS = 5


def royale(context: Context, name: str | None, flags: RunOptions, *, restart: bool) -> RoyaleResult:
    name = storable(name or "").strip() or None
    if not context.history.numbers():
        context.require_bank()
    with _alone(context):
        known = tournaments_of(context.history)
        tournament = chosen(known, name)
        if tournament is None or restart:
            named = "model" in flags or "model" in context.settings.run
            if name and not tournament and not named:
                raise CasebookError(
                    f'There is no tournament "{name}".'
                    f"{suggestion(name, [each.name for each in known if each.name])} "
                    "To start it, give --model for each of its models."
                )
            given = carried_over(tournament, flags) if tournament and not named else flags
            number = max((each.number for each in known), default=0) + 1
            tournament = Tournament(new_id(), number, tournament.name if tournament else name, [], [])
            report = _begin(context, tournament, given)
        else:
            check_lineup(tournament, flags)
            if not tournament.rounds[-1].shown:
                report = _resume(context, tournament.rounds[-1].begun, flags)
            elif tournament.winner:
                return _result(context, tournament, None)
            else:
                report = _begin(context, tournament, carried_over(tournament, flags))
        if not any(run.ungraded for run in report.runs):
            _close(context, tournament, report, flags)
        return _result(context, tournament, report)


@contextmanager
def _alone(context: Context) -> Iterator[None]:
    lock = FileLock(context.history.scratch("royale.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise CasebookError(
            "Another `casebook royale` is playing on this bank. Wait for it to end."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _begin(context: Context, tournament: Tournament, given: RunOptions) -> Report:
    """The whole lineup is planned, so that it all judges, and only the survivors' runs are made."""
    options = _round_options(context, given)
    one_version(options)
    bank, plans = plan_runs(context, options)
    refuse_external(plans[0].header.grading, "royale")
    lineup, mode = [plan.header.model for plan in plans], plans[0].header.answering.mode
    if tournament.rounds and (lineup, mode) != (
        tournament.lineup,
        tournament.rounds[0].begun.answer_configs[0].mode,
    ):
        raise CasebookError(f"A tournament keeps its mode and its agent. Leave them as they were. {ANEW}")
    tournament.lineup = lineup
    plans = [plan for plan in plans if plan.header.model in tournament.survivors]
    begun = RoundBegun(
        tournament=tournament.id,
        round=len(tournament.rounds) + 1,
        number=tournament.number,
        name=tournament.name,
        lineup=lineup,
        options=lasting(given | {"model": names(options.get("model")), "mode": mode}),
        command=plans[0].header.command,
        answer_configs=[plan.header.answering for plan in plans],
    )
    append(context.history, begun)
    tournament.rounds.append(Round(begun))
    return execute_and_publish(context, bank, plans, options)


def _round_options(context: Context, given: RunOptions) -> RunOptions:
    """A round is decided by its ranking, so the gates of casebook.toml do not apply."""
    options = resolve(
        context.settings, only(given, RoyaleOptions, SuppliedOptions), dict.fromkeys(options_of(GateOptions))
    )
    options = options | RunOptions(judge=names(options.get("judge")) or PEERS)
    if has_supplied_answers(options):
        raise CasebookError(
            "A tournament asks its models in every round, so it cannot take supplied answers."
        )
    if len(names(options.get("model"))) < 2:
        raise CasebookError(
            "A tournament needs a lineup of at least three models, or two with a --judge. Give --model for "
            'each, or list them under [run] in casebook.toml, as model = ["a", "b", "c"].'
        )
    return options


def _resume(context: Context, begun: RoundBegun, flags: RunOptions) -> Report:
    """With the round's own cases and settings. Only the limits are this call's."""
    history = context.history
    headers = [summary.header for summary in history.summaries() if summary.header.command == begun.command]
    if not headers:
        raise CasebookError(f"The runs of round {begun.round} are gone. Restore them from git. {ANEW}")
    numbers, first = {header.model: header.number for header in headers}, headers[0]
    for answering in begun.answer_configs:
        if answering.target.name not in numbers:  # a kill came while the round's runs were being recorded
            plan = RunPlan(
                replace(first, id=new_id(), answering=answering),
                list(history.load(first.number).cases.values()),
            )
            workbook = context.spreadsheet(context.scores_location(first.controls.scores))
            journal = history.begin(plan, numbers_in_use(workbook.tabs()))
            history.close(journal)
            numbers[answering.target.name] = journal.run.header.number
    return resume_runs(context, first, list(numbers.values()), flags)


def show_round(context: Context, tournament: Tournament) -> None:
    """Write the files and the tab of its last round, which another copy decided."""
    reporter, decided = Reporter(context.history), tournament.decisions[-1]
    runs = [reporter.report(reporter.find(standing.run_id)) for standing in decided.standings]
    _close(context, tournament, Report(runs), {})


def _close(context: Context, tournament: Tournament, report: Report, flags: RunOptions) -> None:
    """Decide a graded round, once, then write its files and its tab."""
    current, reporter = tournament.rounds[-1], Reporter(context.history)
    summaries = {run.model: reporter.find(run.run) for run in report.runs}
    if current.decided is None:
        standings = [standing_of(reporter.load(summary), summary) for summary in summaries.values()]
        current.decided = decide(current.begun, standings)
        current.digest = append(context.history, current.decided)
    ranked = [summaries[standing.model] for standing in current.decided.standings]
    runs = [reporter.load(summary) for summary in ranked]
    title = title_of(
        tournament.number, tournament.name, current.begun.round, Sentences(runs[0].header.language)
    )
    played = PlayedRound(title, current.decided, runs, ranked, _biases(context, tournament, runs))
    try:
        review = _write_files(context, tournament, played)
        tab, workbook = _add_tab(context, tournament, played, flags)
    except OSError as error:
        context.notify(f"{error.filename or context.root} cannot be written: {error.strerror}.")
    except (Unwritable, CasebookError) as error:
        context.notify(str(error))
    else:
        # Naming another workbook, or none, is the way on from one that will never take the runs' own tabs.
        if "scores" in flags or "no_tab" in flags or not any(run.tab_pending for run in report.runs):
            current.shown = RoundShown(
                tournament=tournament.id, round=current.begun.round, review=review, tab=tab, workbook=workbook
            )
            append(context.history, current.shown)


def _write_files(context: Context, tournament: Tournament, played: PlayedRound) -> str:
    """Returns where the review is."""
    decision = played.decision
    folder = round_folder(context.history, tournament, decision.round)
    review = round_review(played, write_answers(context.history, played.runs, folder))
    scores = {
        "format": FORMAT,
        "tournament": tournament.number,
        "round": decision.round,
        "digest": tournament.rounds[-1].digest,
        "eliminated": decision.eliminated,
        "standings": decision.standings,
        "self_bias": played.self_bias,
    }
    write_whole(folder / SCORES, as_json(scores))
    write_whole(folder / "review.md", review.encode())
    return context.relative(str(folder / "review.md"))


def _add_tab(
    context: Context, tournament: Tournament, played: PlayedRound, flags: RunOptions
) -> tuple[str | None, str | None]:
    """Returns the tab's name and its workbook."""
    controls = (
        controls_for(context, only(flags, OutputOptions), "model")
        if "scores" in flags
        else played.runs[0].header.controls
    )
    if controls.no_tab or flags.get("no_tab"):
        return None, None
    location = context.scores_location(controls.scores)
    if location == context.location:
        context.require_bank()  # or a bank that was moved during the round would be made anew
    name = f"Royale {excerpt(tournament.name or str(tournament.number), 14)} round {played.decision.round}"
    with context.history.lock():
        (tab,) = context.spreadsheet(location).publish(
            [round_tab(played, name, tournament.rounds[-1].digest)]
        )
    return tab, context.relative(location)


def _biases(context: Context, tournament: Tournament, loaded: Sequence[Run] = ()) -> list[Bias]:
    reporter = Reporter(context.history, loaded)
    played = {standing.run_id for decision in tournament.decisions for standing in decision.standings}
    return self_bias(
        [reporter.load(summary) for summary in reporter.summaries if summary.header.id in played]
    )


def _result(context: Context, tournament: Tournament, report: Report | None) -> RoyaleResult:
    faults = Counter(
        (run.model, result.fault)
        for run in (report.runs if report else ())
        for result in run.results
        if result.status == "ungraded"
    )
    return RoyaleResult(
        tournament=tournament.number,
        name=tournament.name,
        lineup=tournament.lineup,
        survivors=tournament.survivors,
        winner=tournament.winner,
        round=len(tournament.rounds) if report else None,
        complete=tournament.rounds[-1].shown is not None,
        faults=[
            f"{model}, {counted(count, 'answer')} ungraded: {excerpt(fault or '', 400)}"
            for (model, fault), count in faults.most_common(_MOST_FAULTS)
        ],
        rounds=[
            RoundResult(
                round=each.decided.round,
                standings=each.decided.standings,
                eliminated=each.decided.eliminated,
                decided_by=each.decided.decided_by,
                review=each.shown.review if each.shown else None,
                tab=each.shown.tab if each.shown else None,
                workbook=each.shown.workbook if each.shown else None,
            )
            for each in tournament.rounds
            if each.decided
        ],
        self_bias=_biases(context, tournament),
    )
