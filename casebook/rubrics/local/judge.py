"""The judge that needs no key: small pretrained models in this process. It is for screening only."""

import asyncio
import re
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.util import find_spec

from casebook.cases.case import Case, Rule
from casebook.errors import CasebookError, Fault, Refused
from casebook.prompts import Usage
from casebook.rubrics.judge import Finding, Opinion, Submission
from casebook.rubrics.local.claims import Claim, claim_of
from casebook.rubrics.local.english import is_english
from casebook.rubrics.local.evidence import Evidence, Query, gather
from casebook.rubrics.local.models import Readers, SmallModels
from casebook.rubrics.local.weights import WEIGHTS
from casebook.text import counted, excerpt

# Log-odds nearer to zero than this, a chance between 20% and 80%, are flagged for review.
UNSURE_WITHIN = 1.386
_CASES_NAMED = 5
_BEYOND_THE_REPLY = re.compile(r"\b(?:sources?|retriev\w+|tools?|look(?:s|ed)?[ -]?up)\b", re.I)
_ON_BACKGROUND = re.compile(r"\b(?:background|evidence|context|sources?)\b", re.I)
_OTHER_JUDGE = (
    "Give --judge a model that reads the language, such as one from openai/, anthropic/ or ollama/."
)


class LocalJudge:
    name = "local"

    def __init__(self, load: Callable[[], Readers] = SmallModels) -> None:
        self._load = load
        self._readers: Future[Readers] | None = None
        # One submission at a time, since each uses every core.
        self._worker = ThreadPoolExecutor(1, "casebook-local-judge")

    @staticmethod
    def check(cases: Iterable[Case]) -> None:
        """Refuse before anything runs, if this judge could not grade the cases."""
        judged = [case for case in cases if case.needs_judge]
        problems = []
        if judged and not (find_spec("torch") and find_spec("transformers")):
            problems.append(
                "--judge local needs the extra `local`, which is not installed. In casebook's folder, run "
                "`pip install '.[local]'`, or give --judge a hosted model."
            )
        if foreign := [case.id for case in judged if not _readable(case.user_input, case.rules)]:
            named = ", ".join(foreign[:_CASES_NAMED]) + (", …" if len(foreign) > _CASES_NAMED else "")
            problems.append(
                f"The local judge reads only English, and would have to guess at "
                f"{counted(len(foreign), 'case')} in another language: {named}. {_OTHER_JUDGE}"
            )
        if problems:
            raise CasebookError(*problems)

    async def judge(self, submission: Submission) -> Opinion:
        if any(message.media for message in submission.conversation):
            raise Fault(
                "The local judge cannot see this case's picture or PDF. Run `casebook regrade` with a "
                "--judge that can."
            )
        question = submission.conversation[-1].content
        if not _readable(question, submission.rules) or not is_english(submission.answer):
            raise Fault(
                "The local judge reads only English, and this answer or its case is in another language. "
                f"Run `casebook regrade`. {_OTHER_JUDGE}"
            )
        # That nothing was retrieved or called decides such a rule too.
        is_watched = any(turn.sources is not None or turn.tool_calls for turn in submission.turns)
        if (is_watched or submission.calls_seen) and (
            beyond := next((rule for rule in submission.rules if _BEYOND_THE_REPLY.search(rule.text)), None)
        ):
            raise Fault(
                f"The local judge reads only the replies, and rule {beyond.id} speaks of sources or tools. "
                "Run `casebook regrade` with a model as the --judge, which reads those too."
            )
        if submission.background and (
            beyond := next((rule for rule in submission.rules if _ON_BACKGROUND.search(rule.text)), None)
        ):
            raise Fault(
                f"The local judge does not read a case's background, and rule {beyond.id} speaks of it. "
                "Run `casebook regrade` with a model as the --judge, which reads it."
            )
        # Shielded, so that one cancelled call does not cancel the loading for all.
        readers = await asyncio.shield(asyncio.wrap_future(self._loading()))
        return await asyncio.wrap_future(self._worker.submit(self._opinion, submission, question, readers))

    def _loading(self) -> Future[Readers]:
        if self._readers is None:
            self._readers = Future()
            # A daemon, so that Ctrl-C need not wait for a download.
            threading.Thread(target=self._load_into, args=(self._readers,), daemon=True).start()
        return self._readers

    def _load_into(self, readers: Future[Readers]) -> None:
        try:
            readers.set_result(self._load())
        except Exception as error:
            readers.set_exception(
                Refused(
                    f"The local judge could not be loaded: {excerpt(str(error), 200)} Its first use needs "
                    "huggingface.co, to download about 500 MB. Check the connection and the free disk space."
                )
            )

    def _opinion(self, submission: Submission, question: str, readers: Readers) -> Opinion:
        started = time.monotonic()
        claims = [claim_of(Rule(rule.id, rule.body)) for rule in submission.rules]
        queries = [_query(submission, question, *pair) for pair in zip(submission.rules, claims, strict=True)]
        try:
            evidence = gather(queries, readers)
        except (RuntimeError, MemoryError) as error:
            raise Fault(f"The local judge broke down on this answer: {excerpt(str(error), 200)}") from error
        findings = tuple(map(_finding, submission.rules, claims, evidence))
        latency = round((time.monotonic() - started) * 1000)
        return Opinion(self.name, findings, usage=Usage(0, 0, 0, 0.0, latency))


def log_odds(signals: Mapping[str, float], weights: Mapping[str, float] = WEIGHTS) -> float:
    """Above zero, the answer makes the claim."""
    return sum(weights[name] * value for name, value in signals.items())


def _query(submission: Submission, question: str, rule: Rule, claim: Claim) -> Query:
    if rule.turn and len(submission.turns) > 1:
        turn = submission.turns[rule.turn - 1]
        return Query(turn.question, turn.answer, claim)
    return Query(question, submission.answer, claim)


def _readable(question: str, rules: Iterable[Rule]) -> bool:
    return is_english(question) and all(
        any(map(is_english, claim_of(rule).forms)) for rule in rules if not rule.mechanical
    )


def _finding(rule: Rule, claim: Claim, evidence: Evidence) -> Finding:
    odds = log_odds(evidence.signals)
    found = odds > 0
    sought = excerpt(" / ".join(claim.forms), 120).rstrip(".")
    if claim.kind == "act":
        reason = f"seemingly {sought}" if found else f"no sign that it {sought}"
    else:
        reason = f"seems to say “{sought}”" if found else f"does not seem to say “{sought}”"
    quote = evidence.sentence if found else ""
    return Finding(rule.id, found != claim.inverted, reason, quote, abs(odds) < UNSURE_WITHIN)
