"""A tournament's round in words and tables, for the review, the tab and the terminal alike."""

from collections.abc import Sequence
from statistics import fmean

from msgspec import Struct

from casebook.analysis.peers import Bias, by_tests
from casebook.exit_codes import DONE, INCOMPLETE, CommandResult
from casebook.history.run import Run
from casebook.history.summary import Outcome, RunSummary
from casebook.history.tournaments import RoundDecided, Standing
from casebook.i18n import translatable
from casebook.reports import styles
from casebook.reports.sentences import Sentences, dollars, percent
from casebook.sheets.protocol import Cell
from casebook.text import tidy_number

_CRITERIA = {
    "correctness": translatable("correctness"),
    "peer_score": translatable("peer score"),
    "cost": translatable("cost"),
    "wall_time": translatable("wall time"),
}


class RoundResult(Struct, kw_only=True):
    round: int
    standings: list[Standing]
    eliminated: str | None
    decided_by: str | None
    review: str | None
    tab: str | None
    workbook: str | None


class RoyaleResult(CommandResult, kw_only=True):
    """A tournament as it stands. The fields are the keys of `royale --json`."""

    tournament: int
    name: str | None
    lineup: list[str]
    survivors: list[str]
    winner: str | None
    round: int | None  # the one that this call worked on
    complete: bool  # False while that round lacks a grade, a file or a tab
    faults: list[str]
    rounds: list[RoundResult]  # those that are decided
    self_bias: list[Bias]  # over all of them

    @property
    def exit_code(self) -> int:
        return DONE if self.complete else INCOMPLETE


class RoundTable(Struct):
    title: str
    headers: list[str]
    rows: list[list[Cell]]
    note: str = ""


class PlayedRound(Struct):
    """A decided round, with each model's run in the order of the standings."""

    title: str
    decision: RoundDecided
    runs: Sequence[Run]
    summaries: Sequence[RunSummary]
    self_bias: Sequence[Bias]

    @property
    def say(self) -> Sentences:
        return Sentences(self.runs[0].header.language)

    def samples(self) -> list[list[Outcome]]:
        """For each sample, every model's outcome as correctness counts it."""
        columns = [
            [by_tests(run, outcome) for outcome in summary.outcomes]
            for run, summary in zip(self.runs, self.summaries, strict=True)
        ]
        return [list(row) for row in zip(*columns, strict=True)]

    def label(self, outcome: Outcome) -> str:
        return (
            f"{outcome.id} ({outcome.sample})" if self.runs[0].cases[outcome.id].samples > 1 else outcome.id
        )


def title_of(number: int, name: str | None, round_number: int | None, say: Sentences) -> str:
    tournament = f"Royale {name or number}"
    return (
        say("{tournament}, round {round_number}", tournament=tournament, round_number=round_number)
        if round_number
        else tournament
    )


def verdict_of(decision: RoundDecided | RoundResult, say: Sentences) -> str:
    standings = decision.standings
    if decision.eliminated is None or decision.decided_by is None:
        tied = say.listed([each.model for each in standings if each.rank == standings[-1].rank])
        return say("Nobody is eliminated: an exact tie for last place ({tied}).", tied=tied)
    ground = say(_CRITERIA[decision.decided_by])
    out = say("{eliminated} is eliminated, on {ground}.", eliminated=decision.eliminated, ground=ground)
    if len(standings) > 2:
        return out
    return say.sentences(out, say("{model} wins the tournament.", model=standings[0].model))


def setting_of(played: PlayedRound) -> str:
    say, header = played.say, played.runs[0].header
    judges = say.listed([judge.name for judge in header.grading.judges])
    parts = [
        say.counted(header.cases, "case"),
        say("{word} mode", word=say.word(header.answering.mode)),
        judges
        and (
            say("judged by peers {judges}", judges=judges)
            if header.grading.peers
            else say("judged by {judges}", judges=judges)
        ),
        played.decision.at[:16].replace("T", " ") + " UTC",
    ]
    return " · ".join(filter(None, parts))


def ranking_table(decision: RoundDecided | RoundResult, say: Sentences) -> RoundTable:
    standings = decision.standings
    note = say("Ranked by correctness, then peer score, cost and wall time.")
    if undecided := say.listed([f"{each.model} {each.undecided}" for each in standings if each.undecided]):
        note = say.sentences(
            note,
            say(
                "Answers that split the judges evenly are left out of correctness: {undecided}.",
                undecided=undecided,
            ),
        )
    if any(each.correctness is None for each in standings):
        note = say.sentences(note, say("One model has no correctness, so it counted for none."))
    unknown = say("unknown")
    criteria = [say(words).capitalize() for words in _CRITERIA.values()]
    return RoundTable(
        say("Ranking"),
        [say("Model"), say("Rank"), *criteria, "Run", say("Result")],
        [
            [
                Cell(each.model, styles.NAME),
                _number(each.rank),
                Cell(each.correctness, styles.RATE),
                _number(each.peer_score),
                Cell(unknown if each.cost_usd is None else dollars(each.cost_usd), styles.NUMBER),
                Cell(unknown if each.wall_ms is None else _seconds(each.wall_ms), styles.NUMBER),
                _number(each.run),
                _fate(each, decision, say),
            ]
            for each in standings
        ],
        note,
    )


def bias_table(biases: Sequence[Bias], say: Sentences) -> RoundTable:
    headers = [say("Model"), say("Raw bias"), say("Leniency"), say("Net bias")]
    return RoundTable(
        say("Self-bias, over all rounds so far"),
        [*headers, say("Answers")],
        [
            [Cell(each.model, styles.NAME), *map(_number, (each.raw, each.leniency, each.net, each.answers))]
            for each in biases
        ],
        say(
            "Points that a model gives its own answers above fair peers (raw), that it gives everyone "
            "(leniency), and that it keeps for itself (net)."
        ),
    )


def tables_of(played: PlayedRound) -> list[RoundTable]:
    """Those that have rows."""
    say = played.say
    tables = [
        ranking_table(played.decision, say),
        bias_table(played.self_bias, say),
        _judges_table(played),
        _cases_table(played),
    ]
    return [table for table in tables if table.rows]


def result_of(outcome: Outcome, say: Sentences) -> str:
    result = say.word(outcome.status).capitalize()
    return result if outcome.score is None else f"{result} · {outcome.score:g}"


def shown(cell: Cell) -> str:
    """A cell as text."""
    if cell.value is None or isinstance(cell.value, str):
        return cell.value or "–"
    return percent(cell.value) if cell.style.percent else str(cell.value)


def _judges_table(played: PlayedRound) -> RoundTable:
    say, grading = played.say, played.runs[0].header.grading
    judges = [judge.name for judge in grading.judges]
    rows = []
    for run in played.runs if grading.peers else ():
        if scored := [scores for grade in run.grades.values() if (scores := grade.assessment.judge_scores)]:
            means = [_number(round(fmean(scores[judge] for scores in scored), 2)) for judge in judges]
            rows.append([Cell(run.header.model, styles.NAME), *means])
    return RoundTable(
        say("Who gave what"),
        [say("Author"), *judges],
        rows,
        say("Each judge's mean score of the answers that reached it. An author's own is never counted."),
    )


def _cases_table(played: PlayedRound) -> RoundTable:
    say = played.say
    return RoundTable(
        say("Cases"),
        [say("Case"), *(run.header.model for run in played.runs)],
        [
            [
                Cell(played.label(row[0]), styles.NAME),
                *(Cell(result_of(outcome, say), styles.BADGES[outcome.status]) for outcome in row),
            ]
            for row in played.samples()
        ],
    )


def _fate(standing: Standing, decision: RoundDecided | RoundResult, say: Sentences) -> Cell:
    if standing.model == decision.eliminated:
        return Cell(say("Eliminated"), styles.BADGES["fail"])
    if decision.eliminated and len(decision.standings) == 2:
        return Cell(say("Winner"), styles.BADGES["fixed"])
    return Cell(say("Goes on"), styles.BADGES["pass"])


def _number(value: float | None) -> Cell:
    return Cell(tidy_number(value), styles.NUMBER)


def _seconds(milliseconds: int) -> str:
    return f"{milliseconds} ms" if milliseconds < 10_000 else f"{milliseconds / 1000:,.1f} s"
