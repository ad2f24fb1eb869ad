"""Matching replies to what a run waits for, and recording them. One bad reply never costs the others."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from casebook.history.hash_chain import now
from casebook.history.records import Answer, FaultRecord, JournalRecord, Judged, TurnAnswered
from casebook.history.run import Run
from casebook.prompts import Turn
from casebook.rubrics.judge import Opinion
from casebook.rubrics.judge_spec import EXTERNAL
from casebook.rubrics.verdict_parser import Unreadable, read_verdict
from casebook.runner.relay.pasted import END, Reply, straightened
from casebook.runner.relay.replies import Replies
from casebook.runner.relay.requests import PLACE_LENGTH, JudgeRequest, Question, Request, all_ids
from casebook.targets.supplied import supplied_attempt
from casebook.text import excerpt

_LONGEST_KEPT_REPLY = 100_000
_MOST_NAMED = 20
ASKED_AGAIN = "`casebook relay` gives its request again."


class Intake(Struct):
    """What became of one lot of replies."""

    taken: int = 0
    problems: list[str] = field(default_factory=list)
    recognised: bool = False  # at least one reply was meant for these runs


def match_replies(
    replies: Replies,
    waiting: Sequence[Request],
    expected: Sequence[Request],
    runs: Sequence[Run],
    other_runs: Callable[[], Iterable[Run]],
) -> tuple[list[tuple[Request, Reply]], Intake]:
    """The replies that may be read. Those of `expected` that did not come are named."""
    intake, by_id = Intake(problems=list(replies.problems)), {request.id: request for request in waiting}
    grouped: dict[str, list[Reply]] = {}
    for reply in replies.found:
        grouped.setdefault(reply.id, []).append(reply)
    usable = []
    for name in (name for name in grouped if name in by_id):
        first, *others = grouped[name]
        intake.recognised = True
        if any(other.text.strip() != first.text.strip() for other in others):
            intake.problems.append(
                f"{name} has {len(others) + 1} replies that differ, so none counts. Give one."
            )
        elif first.cut_off:
            intake.problems.append(
                f"{name} may be cut off, as its reply lacks {END}. Give it again, whole and with that line."
            )
        elif not first.text.strip():
            intake.problems.append(f"The reply to {name} is empty, so it does not count. Give it again.")
        else:
            usable.append((by_id[name], first))
            intake.problems += [f"{name} has the same reply twice, which counts once."] * bool(others)
    if strays := [name for name in grouped if name not in by_id]:
        _name_strays(strays, runs, other_runs, intake)
    if intake.recognised and (missing := [each.id for each in expected if each.id not in grouped]):
        intake.problems.append(f"No reply came for {_listed(missing)}.")
    return usable, intake


def answer_record(question: Question, reply: Reply, root: Path, *, batched: bool) -> JournalRecord:
    """A reply that is all reasoning fails its case, so no further turn is asked after one."""
    run, key, attempt = question.run, question.key, supplied_attempt(reply.text)
    case, earlier = run.cases[key[0]].case, run.turns.get(key, [])
    if len(earlier) < len(case.next_turns) and attempt.text.strip() and not attempt.cut_off:
        return TurnAnswered(*key, now(), attempt, batched)
    prompt = question.prompt(root)
    first = replace(prompt, messages=prompt.messages[: len(prompt.messages) - 2 * len(earlier)])
    if case.next_turns:
        said = [*(each.attempt.text for each in earlier), attempt.text]
        asked = [first.messages[-1].content, *case.next_turns]
        attempt = replace(attempt, turns=tuple(map(Turn, asked, said)))
    return Answer(*key, now(), attempt, first.hash, batched or any(each.batched for each in earlier))


def verdict_record(
    request: JudgeRequest, reply: Reply, root: Path, judge: str, *, pasted: bool
) -> JournalRecord:
    """`judge` is the name that it states. A reply that cannot be read is a fault, and is kept."""
    rules, shown = request.submission.rules, [message.content for message in request.prompt(root).messages]
    problems = []
    for read in (str, straightened) if pasted else (str,):
        try:
            findings, category = read_verdict(read(reply.text), rules, map(read, shown))
        except Unreadable as problem:
            problems.append(problem)
        else:
            return Judged(*request.key, now(), Opinion(EXTERNAL, findings, category), judge)
    message = f"The reply to {request.id} is no usable verdict: {problems[-1]}."
    return FaultRecord(
        *request.key, now(), "judge", f"{message} {ASKED_AGAIN}", reply.text[:_LONGEST_KEPT_REPLY]
    )


def _name_strays(
    strays: Sequence[str], runs: Sequence[Run], other_runs: Callable[[], Iterable[Run]], intake: Intake
) -> None:
    own = {name[:PLACE_LENGTH]: name for run in runs for name in all_ids(run)}
    theirs: Mapping[str, int] = {}
    if any(name[:PLACE_LENGTH] not in own for name in strays):
        theirs = {name[:PLACE_LENGTH]: run.header.number for run in other_runs() for name in all_ids(run)}
    settled, changed, unknown = [], [], []
    foreign: dict[int, list[str]] = {}
    for name in strays:
        place = name[:PLACE_LENGTH]
        if own.get(place) == name:
            settled.append(name)
        elif place in own:
            changed.append(name)
        elif place in theirs:
            foreign.setdefault(theirs[place], []).append(name)
        else:
            unknown.append(excerpt(name, 40))
    if settled:
        intake.recognised = True
        intake.problems.append(f"No longer open, so left as it was: {_listed(settled)}.")
    if changed:
        intake.problems.append(
            f"Refused, as the request has changed since, or its id was miscopied: {_listed(changed)}. "
            "Get the request again."
        )
    for number, names in foreign.items():
        intake.problems.append(
            f"Refused, as it belongs to run {number}: {_listed(names)}. To give it there, add --run {number}."
        )
    if unknown:
        intake.problems.append(f"Refused, as no run of this bank has such a request: {_listed(unknown)}.")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + (f", … ({len(names):,})" if len(names) > _MOST_NAMED else "")
