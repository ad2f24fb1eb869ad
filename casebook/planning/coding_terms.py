"""What a command settles for its coding cases: the language, the limits and the words round them."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from casebook.cases.case import PYTHONS, Case, Terms
from casebook.context import Context, user_path
from casebook.errors import CasebookError, Fault
from casebook.history.records import GradingConfig
from casebook.options import RunOptions
from casebook.text import counted, excerpt


def under_terms(
    context: Context,
    cases: Sequence[Case],
    options: RunOptions,
    files: str = "",
    answered: Mapping[str, Case] | None = None,
) -> list[Case]:
    """Nothing is run. `answered` are the cases of a run that is regraded, whose languages hold."""
    programs = [case for case in cases if case.coding and not case.coding.repository]
    if not programs and "language" not in options:
        return list(cases)
    from casebook.problems.languages import load_languages, require_language
    from casebook.programs.terms import settled

    languages = load_languages(context.root / files)
    chosen = require_language(languages, options["language"]).name if "language" in options else None
    if chosen and answered is None:
        _warn_of_other_languages(context, programs, chosen)

    def wanted(case: Case) -> Terms:
        language = chosen if case.coding and case.coding.any_language else None
        if answered is not None:
            before = answered[case.id].coding
            language = before.answer_language if before else None
        return Terms(language, stop_early=options.get("stop_at_first_failure", False))

    cases = [settled(case, wanted(case), languages, context.root, files) for case in cases]
    if options.get("mode", "model") != "model" and "self-repair" in map(_scenario, cases):
        context.notify(f"In {options['mode']} mode, self-repair cases are asked as any other coding case.")
    return cases


def with_limits(context: Context, cases: Sequence[Case], options: RunOptions, files: str = "") -> list[Case]:
    """For a command that is no run: the cases under their terms, with every derived limit measured."""
    cases = under_terms(context, cases, options, files)
    if not any(case.coding and case.coding.terms and case.coding.terms.unmeasured for case in cases):
        return cases
    from casebook.runner.limit_timing import measured

    return measured(context, cases, _grading(context, options, files), {})


def template_for(context: Context, cases: Sequence[Case], options: RunOptions, files: str = "") -> str:
    if not any(case.coding for case in cases):
        return ""
    from casebook.programs.instructions import load_template

    if "upstream_prompt" not in options:
        return load_template(context.root / files)
    path = user_path(options["upstream_prompt"])
    if path.is_file() and path.suffix != ".py":
        return load_template(context.root, path)
    return _with_upstream(context, load_template(context.root / files), path, cases, options, files)


def _with_upstream(
    context: Context, template: str, path: Path, cases: Sequence[Case], options: RunOptions, files: str
) -> str:
    from casebook.problems.loader import problem_of
    from casebook.programs import upstream_prompts
    from casebook.runner.program_tester import LocalTester

    codings = [case.coding for case in cases if case.coding and not case.coding.repository]
    theirs = [coding for coding in codings if problem_of(context.root / files, coding).livecodebench]
    if not theirs:
        raise CasebookError(
            "--upstream-prompt is for LiveCodeBench's cases, and none is chosen. Leave it out."
        )
    if options.get("mode") == "agent" or any(one.answer_language not in PYTHONS for one in theirs):
        raise CasebookError(
            "LiveCodeBench's prompts ask for one reply in Python. Leave out --upstream-prompt, "
            "or the other language or agent mode."
        )
    sources = upstream_prompts.prompt_files(path)
    with closing(LocalTester(context.root, _grading(context, options, files))) as tester:
        try:
            template = upstream_prompts.with_upstream(template, sources, tester.open()[0])
        except Fault as fault:
            raise CasebookError(f"--upstream-prompt is code, and is read in a sandbox. {fault}") from fault
    needed = {(one.terms and one.terms.scenario) or "code-generation" for one in theirs}
    needed |= {"code-generation"} if "self-repair" in needed else set()
    if lacking := needed - {name.partition(" ")[0] for name in upstream_prompts.split(template)[1]}:
        raise CasebookError(f"{path} has no prompt for {min(lacking)}. Name LiveCodeBench's whole checkout.")
    return template


def _grading(context: Context, options: RunOptions, files: str) -> GradingConfig:
    backend = options.get("sandbox") or context.settings.run.get("sandbox", "auto")
    return GradingConfig(sandbox=backend, sandbox_image=context.settings.sandbox.image, files=files)


def _scenario(case: Case) -> str | None:
    return case.coding.terms.scenario if case.coding and case.coding.terms else None


def _warn_of_other_languages(context: Context, programs: Sequence[Case], chosen: str) -> None:
    kept = [c.id for c in programs if c.coding and not c.coding.any_language and c.coding.language != chosen]
    if not programs:
        context.notify("--language does nothing, as no chosen case asks for a program.")
    elif kept:
        context.notify(
            f"--language {chosen} does not apply to {counted(len(kept), 'case')} "
            f"({excerpt(', '.join(kept))}). It needs a blank language cell, a problem that names no "
            "language, and tests through standard input and output."
        )
