"""`royale`: one round of an elimination tournament, played as ordinary runs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Unpack

from filelock import FileLock, Timeout
from msgspec.structs import replace

from casebook.analysis.peers import Bias, self_bias
from casebook.errors import CasebookError, Unwritable
from casebook.history.chain import FORMAT
from casebook.history.run import Run
from casebook.history.score_tabs import numbers_in_use
from casebook.history.store import Plan
from casebook.history.tournaments import SCORES, Round, RoundBegun, RoundShown, Tournament, append
from casebook.reports.building import Reporter
from casebook.reports.results import Report
from casebook.reports.round_review import round_review
from casebook.reports.round_tab import round_tab
from casebook.reports.rounds import Played, RoundResult, Royale, title_of
from casebook.reports.sentences import Sentences
from casebook.royale.artifacts import as_json, round_folder, write_answers, write_whole
from casebook.royale.entering import ANEW, carried_over, check_lineup, chosen, lasting, tournaments_of
from casebook.royale.standings import decide, standing_of
from casebook.settings import RunOptions, check_options, names, suggestion
from casebook.text import counted, excerpt, storable
from casebook.workspace.home import Home
from casebook.workspace.judging import PEERS
from casebook.workspace.modes import is_ready
from casebook.workspace.performing import bounds_for, finish
from casebook.workspace.planning import conduct_for, merged_options, new_id, plan_runs
from casebook.workspace.running import conclude, start
from casebook.workspace.syncing import bank_if_sound
from casebook.workspace.triaging import read_marks_first

_MOST_FAULTS = 5


def royale(
    home: Home, name: str | None = None, *, restart: bool = False, **options: Unpack[RunOptions]
) -> Royale:
    """Play the next round, or finish the one that is open. After a winner, only give the standings."""
    flags, name = check_options(options), storable(name or "").strip() or None
    if not home.history.numbers():
        home.require_bank()
    with _alone(home):
        known = tournaments_of(home.history)
        tournament = chosen(known, name)
        if tournament is None or restart:
            named = "model" in flags or "model" in home.settings.run
            if name and not tournament and not named:
                raise CasebookError(
                    f'There is no tournament "{name}".'
                    f"{suggestion(name, [each.name for each in known if each.name])} "
                    "To start it, give --model for each of its models."
                )
            given = carried_over(tournament, flags) if tournament and not named else dict(flags)
            number = max((each.number for each in known), default=0) + 1
            tournament = Tournament(new_id(), number, tournament.name if tournament else name, [], [])
            report = _begin(home, tournament, given)
        else:
            check_lineup(tournament, flags)
            if not tournament.rounds[-1].shown:
                report = _resume(home, tournament.rounds[-1].begun, flags)
            elif tournament.winner:
                return _result(home, tournament, None)
            else:
                report = _begin(home, tournament, carried_over(tournament, flags))
        if not any(run.ungraded for run in report.runs):
            _close(home, tournament, report, flags)
        return _result(home, tournament, report)


@contextmanager
def _alone(home: Home) -> Iterator[None]:
    lock = FileLock(home.history.scratch("royale.lock"))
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


def _begin(home: Home, tournament: Tournament, given: dict[str, Any]) -> Report:
    """The whole lineup is planned, so that it all judges, and only the survivors' runs are made."""
    options = _round_options(home, given)
    bank, plans = plan_runs(home, options)
    lineup, mode = [plan.header.model for plan in plans], plans[0].header.asking.mode
    if tournament.rounds and (lineup, mode) != (
        tournament.lineup,
        tournament.rounds[0].begun.askings[0].mode,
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
        askings=[plan.header.asking for plan in plans],
    )
    append(home.history, begun)
    tournament.rounds.append(Round(begun))
    return start(home, bank, plans, options)


def _round_options(home: Home, given: dict[str, Any]) -> RunOptions:
    """A round is decided by its ranking, so the gates of casebook.toml do not apply."""
    options = merged_options(home, given)
    options.pop("baseline", None)
    options.pop("min_pass_rate", None)
    options.pop("fail_on_regression", None)
    options["judge"] = names(options.get("judge")) or PEERS
    if is_ready(options):
        raise CasebookError("A tournament asks its models in every round, so it cannot take ready answers.")
    if len(names(options.get("model"))) < 2:
        raise CasebookError(
            "A tournament needs a lineup of at least three models, or two with a --judge. Give --model for "
            'each, or list them under [run] in casebook.toml, as model = ["a", "b", "c"].'
        )
    return options


def _resume(home: Home, begun: RoundBegun, flags: RunOptions) -> Report:
    """With the round's own cases and settings. Only the bounds are this call's."""
    history = home.history
    headers = [outline.header for outline in history.outlines() if outline.header.command == begun.command]
    if not headers:
        raise CasebookError(f"The runs of round {begun.round} are gone. Restore them from git. {ANEW}")
    numbers, first = {header.model: header.number for header in headers}, headers[0]
    for asking in begun.askings:
        if asking.model.name not in numbers:  # a kill came while the round's runs were being recorded
            plan = Plan(
                replace(first, id=new_id(), asking=asking), list(history.load(first.number).cases.values())
            )
            workbook = home.spreadsheet(home.scores_location(first.conduct.scores))
            journal = history.begin(plan, numbers_in_use(workbook.tabs()))
            history.close(journal)
            numbers[asking.model.name] = journal.run.header.number
    conduct = replace(
        first.conduct,
        concurrency=flags.get("concurrency", first.conduct.concurrency),
        timeout=flags.get("timeout", first.conduct.timeout),
    )
    read_marks_first(home)
    runs = finish(home, history, list(numbers.values()), bounds_for(home, conduct, home.settings.run | flags))
    home.read_like(first.conduct)
    return conclude(home, runs, bank_if_sound(home))


def _close(home: Home, tournament: Tournament, report: Report, flags: RunOptions) -> None:
    """Decide a graded round, once, then write its files and its tab."""
    current, reporter = tournament.rounds[-1], Reporter(home.history)
    outlines = {run.model: reporter.find(run.run) for run in report.runs}
    if current.decided is None:
        standings = [standing_of(reporter.load(outline), outline) for outline in outlines.values()]
        current.decided = decide(current.begun, standings)
        current.digest = append(home.history, current.decided)
    ranked = [outlines[standing.model] for standing in current.decided.standings]
    runs = [reporter.load(outline) for outline in ranked]
    title = title_of(
        tournament.number, tournament.name, current.begun.round, Sentences(runs[0].header.language)
    )
    played = Played(title, current.decided, runs, ranked, _biases(home, tournament, runs))
    try:
        review = _write_files(home, tournament, played)
        tab, workbook = _add_tab(home, tournament, played, flags)
    except OSError as error:
        home.notify(f"{error.filename or home.root} cannot be written: {error.strerror}.")
    except (Unwritable, CasebookError) as error:
        home.notify(str(error))
    else:
        # Naming another workbook, or none, is the way on from one that will never take the runs' own tabs.
        if "scores" in flags or "no_tab" in flags or not any(run.tab_pending for run in report.runs):
            current.shown = RoundShown(
                tournament=tournament.id, round=current.begun.round, review=review, tab=tab, workbook=workbook
            )
            append(home.history, current.shown)


def _write_files(home: Home, tournament: Tournament, played: Played) -> str:
    """Returns where the review is."""
    decision = played.decision
    folder = round_folder(home.history, tournament, decision.round)
    review = round_review(played, write_answers(home.history, played.runs, folder))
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
    return home.relative(str(folder / "review.md"))


def _add_tab(
    home: Home, tournament: Tournament, played: Played, flags: RunOptions
) -> tuple[str | None, str | None]:
    """Returns the tab's name and its workbook."""
    conduct = conduct_for(home, flags) if "scores" in flags else played.runs[0].header.conduct
    if conduct.no_tab or flags.get("no_tab"):
        return None, None
    location = home.scores_location(conduct.scores)
    if location == home.location:
        home.require_bank()  # or a bank that was moved during the round would be made anew
    name = f"Royale {excerpt(tournament.name or str(tournament.number), 14)} round {played.decision.round}"
    with home.history.lock():
        (tab,) = home.spreadsheet(location).publish([round_tab(played, name, tournament.rounds[-1].digest)])
    return tab, home.relative(location)


def _biases(home: Home, tournament: Tournament, loaded: Sequence[Run] = ()) -> list[Bias]:
    reporter = Reporter(home.history, loaded)
    played = {standing.run_id for decision in tournament.decisions for standing in decision.standings}
    return self_bias([reporter.load(outline) for outline in reporter.outlines if outline.header.id in played])


def _result(home: Home, tournament: Tournament, report: Report | None) -> Royale:
    faults = Counter(
        (run.model, result.fault)
        for run in (report.runs if report else ())
        for result in run.results
        if result.status == "ungraded"
    )
    return Royale(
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
        self_bias=_biases(home, tournament),
    )
