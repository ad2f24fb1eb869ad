"""`Workspace`: the one front door, for the command line and for Python."""

import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from datetime import date
from pathlib import Path
from typing import Any, Literal, Unpack

from casebook import commands
from casebook.bank.writer.destination import Added
from casebook.context import Context, Location, absolute
from casebook.merging.result import MergeResult
from casebook.method_help import spelled_out
from casebook.models.given_keys import KeyFinder, keys_from
from casebook.options import (
    CalibrateOptions,
    CheckOptions,
    CompareOptions,
    DraftOptions,
    EndpointOptions,
    ExportOptions,
    GenerateOptions,
    LayoutOptions,
    LimitOptions,
    Names,
    RegradeOptions,
    RelayOptions,
    RoyaleOptions,
    RunOptions,
    check_options,
    names,
    options_of,
)
from casebook.progress import Progress
from casebook.reports.leaderboard import Leaderboard
from casebook.reports.results import Comparison, Report
from casebook.reports.rounds import RoyaleResult
from casebook.settings import find_root

RunName = int | str | None
OnProgress = Callable[[Progress], None] | None


class Workspace:
    """A bank and its history, with a method for each command.

    Each call reads the bank and casebook.toml afresh. Bad input raises `CasebookError`. A fault or a failed
    gate raises nothing: every result has the `exit_code` that its command would have. A run is named by its
    number, or by a model's name for that model's latest.

    Args:
        bank: A file, a Google Sheets or Lark link, or a workspace's folder. Default: the current workspace.
        on_warning: Gets each warning. Default: the logger `casebook`.
    """

    def __init__(
        self, bank: Location | None = None, *, on_warning: Callable[[str], None] | None = None
    ) -> None:
        self._bank = None if bank is None else absolute(bank)
        self._folder = find_root(Path.cwd()) or (None if bank is None else Path.cwd())
        self._on_warning = on_warning

    @staticmethod
    def init(
        folder: Location = ".", lang: Literal["en", "zh"] = "en", *, coding: bool = False, skill: bool = False
    ) -> "commands.init.InitResult":
        """Make a starter workspace. A file that is there already is never overwritten.

        Args:
            folder: Where to make it.
            lang: The starter bank's language.
            coding: Add example programming problems and repository tasks.
            skill: Add the skill that tells an assistant how to run the bank. A workspace gets only that.
        """
        return commands.init.init(folder, lang, coding, skill)

    @staticmethod
    def using_keys(find: KeyFinder) -> AbstractContextManager[None]:
        """In this `with` block and this thread, take API keys from `find` before the environment.

        Such a key is put in no environment, so no command, function or agent inherits it.

        Args:
            find: Gets a variable's name and the address that its key would go to. Returns the key, or None.
        """
        return keys_from(find)

    def describe(self) -> "commands.choices.BankInfo":
        """Where the bank and its workspace are, and the categories of a mark. The bank is not read."""
        return commands.choices.describe(self._context())

    def choices(self) -> "commands.choices.RunChoices":
        """The models, apps, judges, prompt versions and suites for a run, and the keys that each needs."""
        return commands.choices.choices(self._context())

    def add_model(
        self, model: str, api_base: str | None = None, *, needs_key: bool = True
    ) -> "commands.choices.TargetChoice":
        """Name a model in casebook.toml, so that `choices` lists it.

        Args:
            model: As PROVIDER/MODEL.
            api_base: Its own endpoint. It never gets the provider's key. It is then called MODEL, or
                MODEL@HOST if that name is taken.
            needs_key: Whether that endpoint takes a key.
        """
        return commands.saved_models.add_model(self._context(), model, api_base, needs_key)

    def set_price(self, model: str, *, input: float, output: float) -> "commands.choices.TargetChoice":
        """Save a model's price in casebook.toml.

        Args:
            model: Its name, as `choices` lists it.
            input: US dollars per million tokens that it reads.
            output: US dollars per million tokens that it writes.
        """
        return commands.saved_models.set_price(self._context(), model, input, output)

    def remove_model(self, model: str) -> None:
        """Take a model's table out of casebook.toml. Its runs stay.

        Args:
            model: Its name, as `choices` lists it.
        """
        commands.saved_models.remove_model(self._context(), model)

    def connect(
        self,
        name: str,
        curl: str | None = None,
        *,
        question: str | None = None,
        kind: str | None = None,
        url: str | None = None,
        api_key_env: str | None = None,
        bot_id: str | None = None,
        chat_id: str | None = None,
        input: str | None = None,
        output: str | None = None,
        send: bool = False,
        replace: bool = False,
        dry_run: bool = False,
    ) -> "commands.connect.ConnectResult":
        """Describe your own app in casebook.toml. Its secrets are left out, and named as variables.

        Args:
            name: What `model` will call it.
            curl: A curl command that asks the app a question.
            question: The question in that command. Default: the likeliest text.
            kind: In place of `curl`: dify, coze, fastgpt or ragflow.
            url: The builder's address.
            api_key_env: The variable that holds the builder's key. Default: NAME_KEY.
            bot_id: Coze's bot.
            chat_id: RAGFlow's chat assistant.
            input: A Dify workflow's input for the question. Default: query.
            output: A Dify workflow's output that is the answer.
            send: Send one harmless question, and propose the paths from its reply.
            replace: Replace the table of that name.
            dry_run: Give the table, and write nothing.
        """
        keys = {"kind": kind, "url": url, "api_key_env": api_key_env, "bot_id": bot_id, "chat_id": chat_id}
        keys |= {"input": input, "output": output}
        return commands.connect.connect(
            self._context(), name, curl, keys, question=question, send=send, replace=replace, dry_run=dry_run
        )

    @spelled_out
    def doctor(
        self, *, model: Names | None = None, **options: Unpack[EndpointOptions]
    ) -> "commands.doctor.Diagnosis":
        """Check the workspace, API keys, sandboxes, extras, and access to Google and Lark.

        Args:
            model: Make one tiny call to this model, or to each of these.
        """
        context = self._context()
        flags = _flags(context, options, EndpointOptions)
        models = names(check_options({"model": model}).get("model"))
        return commands.doctor.doctor(context, models, flags.get("api_base"), flags.get("api_key_env"))

    @spelled_out
    def check(
        self, *, deep: bool = False, on_progress: OnProgress = None, **options: Unpack[CheckOptions]
    ) -> "commands.check.CheckResult":
        """List the bank's errors and warnings, its coverage, and what history says of its cases.

        Args:
            deep: Also grade each case's known answers. Every option but `tab`, `map` and `remember`
                needs this.
        """
        context = self._context(on_progress)
        return commands.check.check(context, _flags(context, options, CheckOptions), deep=deep)

    @spelled_out
    def columns(self, **options: Unpack[LayoutOptions]) -> "commands.columns.ColumnList":
        """Each filled column with its role and a few of its cells, and the choices for one in doubt."""
        context = self._context()
        return commands.columns.list_columns(context, _flags(context, options, LayoutOptions))

    def set_columns(self, meanings: Mapping[str, str]) -> "commands.columns.ColumnList":
        """Save in casebook.toml what columns mean in this bank, and list them as they are then.

        Args:
            meanings: As `map` takes them: each header, to a column's name, `variable` or `metadata`.
        """
        context = self._context()
        commands.columns.remember(context, check_options({"map": meanings}))
        return commands.columns.list_columns(context, {})

    @spelled_out
    def sync(
        self, out: Location | None = None, *, write_ids: bool = False, **options: Unpack[LayoutOptions]
    ) -> "commands.sync.SyncResult":
        """Write the bank as JSON, with each case's history.

        Args:
            out: The file to write. Default: cases/<bank>.json in the workspace.
            write_ids: First write ids into the rows of the sheet that have none.
        """
        context = self._context()
        return commands.sync.sync(context, out, _flags(context, options, LayoutOptions), write_ids=write_ids)

    @spelled_out
    def ids_to_write(self, **options: Unpack[LayoutOptions]) -> "commands.sync.IdsToWrite":
        """The ids that `sync(write_ids=True)` would write. Nothing is changed."""
        context = self._context()
        return commands.sync.ids_to_write(context, _flags(context, options, LayoutOptions))

    @spelled_out
    def freeze(self, name: str, **options: Unpack[LayoutOptions]) -> "commands.freeze.FreezeResult":
        """Pin the cases, their tests, the rule sets and the instructions as a version.

        Args:
            name: The version's name, such as 2026-q1. It is never overwritten.
        """
        context = self._context()
        return commands.freeze.freeze(context, name, _flags(context, options, LayoutOptions))

    def frozen_versions(self) -> "commands.freeze.Versions":
        """The bank's frozen versions, oldest first."""
        return commands.freeze.frozen_versions(self._context())

    @spelled_out
    def capture(
        self,
        source: Location | bytes,
        *,
        wanted: str = "",
        title: Names | None = None,
        turn: int | None = None,
        domain: str | None = None,
        tag: Names | None = None,
        model: str | None = None,
        tab: str | None = None,
        map: Mapping[str, str] | None = None,
        dry_run: bool = False,
        read_as: Literal["conversation", "document"] | None = None,
        **options: Unpack[DraftOptions],
    ) -> Added:
        """Add a row for each saved conversation, and a model's drafts of cases from documents.

        Args:
            source: A file, a folder or a data export, or the text itself as bytes.
            wanted: How it should have answered.
            title: The conversations to take from an export.
            turn: Which question went wrong. Default: the last answered.
            domain: The domain of the new rows.
            tag: Tags for the new rows.
            model: Have this model draft a conversation's rules, domain and category, and a document's cases.
            tab: The tab that gets the rows. Default: the first tab of cases.
            map: Say what a header means.
            dry_run: Give the rows, and write nothing.
            read_as: What a text, Word or PDF file is. Default: told from its text.
        """
        context = self._context()
        flags = _flags(context, options, DraftOptions)
        return commands.capture.capture(
            context,
            source,
            flags,
            wanted=wanted,
            title=title,
            turn=turn,
            domain=domain,
            tag=tag,
            model=model,
            tab=tab,
            map=map,
            dry_run=dry_run,
            read_as=read_as,
        )

    def import_cases(
        self,
        source: Location,
        *,
        format: str | None = None,
        since: date | None = None,
        until: date | None = None,
        clone: Location | None = None,
        limit: int | None = None,
        tab: str | None = None,
        map: Mapping[str, str] | None = None,
        dry_run: bool = False,
        scenario: str | None = None,
    ) -> Added:
        """Add the cases of another format, and make the bank if there is none.

        Args:
            source: A file or a folder. No code in it is run.
            format: The source's format, where casebook tells it wrong.
            since: Only cases published on or after this day.
            until: Only cases published on or before this day.
            clone: For SWE-bench: a git clone, or a folder of clones. For LiveCodeBench Pro: the zips.
            limit: Only so many cases.
            tab: The tab that gets the rows. Default: the first tab of cases.
            map: Say what a header means.
            dry_run: Give the rows, and write nothing.
            scenario: For LiveCodeBench: code-generation, self-repair, test-output or code-execution.
        """
        return commands.import_cases.import_cases(
            self._context(),
            source,
            format=format,
            since=since,
            until=until,
            clone=clone,
            scenario=scenario,
            limit=limit,
            tab=tab,
            map=map,
            dry_run=dry_run,
        )

    @spelled_out
    def generate(
        self,
        *,
        model: str,
        count: int = 3,
        tab: str | None = None,
        map: Mapping[str, str] | None = None,
        dry_run: bool = False,
        **options: Unpack[GenerateOptions],
    ) -> Added:
        """Have a model draft variants of cases, as disabled rows.

        Args:
            model: The writer: a stronger model than those under test.
            count: How many variants each case should have in all.
            tab: The tab that gets the rows. Default: their parent's.
            map: Say what a header means.
            dry_run: Give the rows, and write nothing.
        """
        context = self._context()
        flags = _flags(context, options, GenerateOptions)
        return commands.generate.generate(
            context, flags, model=model, count=count, tab=tab, map=map, dry_run=dry_run
        )

    @spelled_out
    def run(
        self,
        *,
        on_progress: OnProgress = None,
        cancel: threading.Event | None = None,
        **options: Unpack[RunOptions],
    ) -> Report:
        """Ask each model blind, grade its answers, record them and add a score tab."""
        context = self._context(on_progress, cancel)
        return commands.run.run(context, _flags(context, options, RunOptions))

    @spelled_out
    def dry_run(self, **options: Unpack[RunOptions]) -> "commands.run.DryRun":
        """The calls that `run` would make and their likely cost. Nothing is asked or written."""
        context = self._context()
        return commands.run.dry_run(context, _flags(context, options, RunOptions))

    @spelled_out
    def resume(
        self,
        run: RunName = None,
        *,
        verdicts: Location | None = None,
        judge_name: str | None = None,
        on_progress: OnProgress = None,
        cancel: threading.Event | None = None,
        **options: Unpack[LimitOptions],
    ) -> Report:
        """Finish a run from its own cases and settings. Nothing is paid for twice.

        Args:
            run: Default: all the runs of the latest command.
            verdicts: The external judge's replies: JSON Lines of {"id", "reply"}.
            judge_name: Who gave those verdicts, for the record.
        """
        context = self._context(on_progress, cancel)
        flags = _flags(context, options, LimitOptions)
        return commands.resume.resume(context, run, flags, verdicts, judge_name)

    @spelled_out
    def regrade(
        self,
        run: RunName = None,
        *,
        on_progress: OnProgress = None,
        cancel: threading.Event | None = None,
        **options: Unpack[RegradeOptions],
    ) -> Report:
        """Grade a run's stored answers by today's rules or another judge, as a new run.

        Args:
            run: Default: the latest.
        """
        context = self._context(on_progress, cancel)
        return commands.regrade.regrade(context, run, _flags(context, options, RegradeOptions))

    @spelled_out
    def start_relay(
        self,
        model: str,
        *,
        assistant: bool = False,
        batch: int | None = None,
        **options: Unpack[RelayOptions],
    ) -> "commands.relay.Relay":
        """Start a run whose questions are carried to an assistant, and give the first. Its judge is external.

        Args:
            model: Who answers. It is only a label.
            assistant: The assistant carries them itself, so it could have read the key.
            batch: How many questions go out at once. Default: 10.
        """
        context = self._context()
        flags = _flags(context, options, RelayOptions)
        return commands.relay.start(context, model, flags, assistant=assistant, batch=batch)

    @spelled_out
    def relay(
        self,
        run: RunName = None,
        replies: str | None = None,
        *,
        judge_name: str | None = None,
        batch: int | None = None,
        batched: bool = False,
        give_up: bool = False,
        on_progress: OnProgress = None,
        cancel: threading.Event | None = None,
        **options: Unpack[LimitOptions],
    ) -> "commands.relay.Relay":
        """Take replies, and give what comes next: questions, then the judge's requests, then the report.

        Args:
            run: Default: the run with open questions, or else the runs of the latest command.
            replies: The text as it was pasted, or JSON Lines of {"id", "reply"}.
            judge_name: Who gave these verdicts, for the record.
            batch: How many requests go out at once.
            batched: These answers were not each given in a fresh session.
            give_up: Leave ungraded what still lacks its answer, or else its verdict.
        """
        context = self._context(on_progress, cancel)
        flags = _flags(context, options, LimitOptions)
        return commands.relay.relay(
            context, run, replies, flags, judge_name=judge_name, batch=batch, batched=batched, give_up=give_up
        )

    def open_relay(self) -> int | None:
        """The number of the run that still takes answers. Until then, show nobody the key."""
        run = commands.verdicts.open_run(self._context())
        return run.header.number if run else None

    def note_key_shown(self) -> None:
        """Say that an assistant was shown some of the key, which its runs of the next 12 hours then state."""
        commands.relay.note_key_shown(self._context())

    @spelled_out
    def royale(
        self,
        name: str | None = None,
        *,
        restart: bool = False,
        on_progress: OnProgress = None,
        **options: Unpack[RoyaleOptions],
    ) -> RoyaleResult:
        """Play a tournament's next round, or finish the open one. After a winner, only give the standings.

        Args:
            name: Start or go on with this tournament. Default: the latest.
            restart: Start again from round 1. Earlier rounds stay in history.
        """
        context = self._context(on_progress)
        return commands.royale.royale(context, name, _flags(context, options, RoyaleOptions), restart=restart)

    def report(self, run: RunName = None) -> Report:
        """One run, with colleagues' marks applied.

        Args:
            run: Default: the latest.
        """
        return commands.report.report(self._context(), run)

    def dashboard(
        self,
        out: Location,
        *,
        redact: bool = False,
        lang: str | None = None,
        run: RunName = None,
        all_runs: bool = False,
    ) -> "commands.report.Dashboard":
        """Write the dashboard of all runs, as one web page.

        Args:
            out: The file to write.
            redact: Leave out questions, answers and rules.
            lang: en or zh. Default: the bank's language.
            run: The run that it opens on. Default: the latest, or the best of those that were run with it.
            all_runs: Keep every run's answers, however large the page gets.
        """
        return commands.report.dashboard(
            self._context(), out, redact=redact, lang=lang, run=run, all_runs=all_runs
        )

    @spelled_out
    def compare(
        self,
        baseline: RunName = None,
        run: RunName = None,
        *,
        confirm: int | None = None,
        markdown: Location | None = None,
        junit: Location | None = None,
        on_progress: OnProgress = None,
        **options: Unpack[CompareOptions],
    ) -> "Comparison | commands.compare.Uncompared":
        """What flipped between two runs.

        Args:
            baseline: Default: the run's own baseline.
            run: Default: the latest.
            confirm: Ask each flipped case so many more times, under both runs' settings.
            markdown: Write a summary for a pull request to this file.
            junit: Write the run's results as JUnit XML to this file.
        """
        context = self._context(on_progress)
        flags = _flags(context, options, CompareOptions)
        return commands.compare.compare(
            context, baseline, run, flags, confirm=confirm, markdown=markdown, junit=junit
        )

    def history(self, case: str | None = None) -> "commands.history.Timeline":
        """All runs, oldest first.

        Args:
            case: Follow the case of this id through the runs that had it.
        """
        return commands.history.history(self._context(), case)

    def leaderboard(self, suite: str | None = None) -> Leaderboard:
        """Each model's latest run, ranked among those on the same cases and settings.

        Args:
            suite: Rank on a freshness view, such as fresh-90d, or a suite of casebook.toml.
        """
        return commands.leaderboard.leaderboard(self._context(), suite)

    def triage(self, source: Location | None = None) -> "commands.triage.TriageResult":
        """Read colleagues' marks from the score tabs into history.

        Args:
            source: A workbook that a colleague sent back, or marks that they saved from the dashboard.
        """
        return commands.triage.triage(self._context(), source)

    def archive(self, keep: int) -> "commands.archive.ArchiveResult":
        """Read the marks, then move old score tabs to workbooks beside the bank.

        Args:
            keep: How many of the latest score tabs stay.
        """
        return commands.archive.archive(self._context(), keep)

    def review_queue(self, run: RunName = None) -> "commands.review.ReviewQueue":
        """A run's answers, with those that most deserve a person's look first.

        Args:
            run: Default: the latest.
        """
        return commands.review.review_queue(self._context(), run)

    def answer_detail(
        self, case: str, run: RunName = None, sample: int | None = None
    ) -> "commands.review.AnswerDetail":
        """One answer, with its question, its pictures, its rules and the baseline's answer.

        Args:
            case: The case's id.
            run: Default: the latest.
            sample: Which answer, where the run has repeats.
        """
        return commands.review.answer_detail(self._context(), run, case, sample)

    def mark(
        self,
        *,
        case: str,
        run: RunName = None,
        verdict: str | None = None,
        sample: int | None = None,
        category: str | None = None,
        note: str | None = None,
        reviewer: str | None = None,
    ) -> "commands.mark.MarkResult":
        """Record one mark, as a row of the score tab would.

        Args:
            case: The case's id.
            run: Default: the latest.
            verdict: Pass, Fail, Bad case, or Agree to confirm the graders.
            sample: Which answer, where the run has repeats.
            category: The cause of the failure.
            note: Why, in your own words.
            reviewer: Who says so.
        """
        return commands.mark.mark(
            self._context(),
            run=run,
            case=case,
            verdict=verdict,
            sample=sample,
            category=category,
            note=note,
            reviewer=reviewer,
        )

    @spelled_out
    def calibrate(
        self,
        judge: Names | None = None,
        labels: Location | None = None,
        *,
        limit: int | None = None,
        on_progress: OnProgress = None,
        **options: Unpack[CalibrateOptions],
    ) -> "commands.calibrate.Calibration":
        """Measure how well each judge agrees with people.

        Args:
            judge: The judges to measure. Default: the recorded verdicts, for which no call is made.
            labels: JSON Lines of people's labels, in place of the bank's marks.
            limit: Only so many marks or labels.
        """
        context = self._context(on_progress)
        flags = _flags(context, options, CalibrateOptions) | check_options({"judge": judge, "limit": limit})
        return commands.calibrate.calibrate(context, labels, flags)

    @spelled_out
    def export(
        self, format: str, out: Location, run: RunName = None, **options: Unpack[ExportOptions]
    ) -> "commands.export.ExportResult":
        """Write cases, or one run's results, in another format.

        Args:
            format: For cases: prompts, promptfoo, inspect or worktrees. For results: csv, jsonl, xlsx,
                livecodebench, livecodebench-pro or swebench. For an external judge: judge-requests.
            out: The file to write, or the folder for worktrees.
            run: Whose results. Default: the latest run's.
        """
        context = self._context()
        return commands.export.export(context, format, out, run, _flags(context, options, ExportOptions))

    def merge(self, source: Location | None = None) -> MergeResult:
        """Take in the runs and marks of another copy of the workspace. Merging twice changes nothing.

        Args:
            source: The other copy's folder, or a zip of it. Default: a git merge that stopped, or else the
                conflicted copies that a sync service left.
        """
        return commands.merge.merge(self._context(), source)

    def verify(self) -> "commands.verify.VerifyResult":
        """Check every log against its own digests, the ledger and the score tabs."""
        return commands.verify.verify(self._context())

    def _context(self, on_progress: OnProgress = None, cancel: threading.Event | None = None) -> Context:
        return Context(
            self._bank, folder=self._folder, notify=self._on_warning, on_progress=on_progress, cancel=cancel
        )


def _flags(context: Context, options: Mapping[str, object], group: Any) -> RunOptions:
    """An option of `run` is accepted everywhere, with a warning where it is not of `group`."""
    flags = check_options(options)
    for name in flags:
        if name not in options_of(group):
            context.notify(f"The option {name} does nothing here.")
    return flags
