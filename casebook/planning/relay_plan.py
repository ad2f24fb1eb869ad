"""A run that hands out its questions, and has its answers brought back."""

from msgspec.structs import replace

from casebook.cases.case import Case
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history.records import AnswerConfig
from casebook.history.store import RunPlan
from casebook.options import RunOptions, one_version
from casebook.planning.coding_terms import template_for, under_terms
from casebook.planning.judges import grading_for
from casebook.planning.run_plan import bank_for, controls_for, new_header, new_id, snapshots_of
from casebook.planning.selection import select_cases
from casebook.planning.targets import prompt_text_for
from casebook.targets.spec import SuppliedSpec
from casebook.text import counted, excerpt


def plan_relay(context: Context, target: SuppliedSpec, options: RunOptions) -> RunPlan:
    bank, files = bank_for(context, options)
    chosen = select_cases(context.accept(bank).cases, options, context.settings.suites, [target])
    chosen = under_terms(context, chosen, options, files)
    cases = [case for case in chosen if _is_text_alone(case)]
    if not cases:
        raise CasebookError("Each chosen case needs tools, sources or test feedback. Use `casebook run`.")
    if apart := [case.id for case in chosen if not _is_text_alone(case)]:
        context.notify(
            "Left out, as a relayed question has no tools, sources or test feedback: "
            f"{counted(len(apart), 'case')} ({excerpt(', '.join(apart))})."
        )
    answering = replace(
        AnswerConfig.of(target),
        prompt_version=one_version(options),
        prompt_text=prompt_text_for(bank, one_version(options)),
        environment=options.get("environment"),
        template=template_for(context, cases, options, files),
        unblinded=target.relay == "assistant",
    )
    snapshots = snapshots_of(cases, options["repeat"])
    grading, controls = grading_for(context, cases, options, files), controls_for(context, options, "model")
    header = new_header(bank, snapshots, new_id(), answering, grading, controls)
    return RunPlan(replace(header, frozen=options.get("frozen")), snapshots)


def _is_text_alone(case: Case) -> bool:
    rules = case.must_include + case.must_not_include
    return not (
        case.tools
        or any(rule.extended and rule.kind in ("calls", "retrieved") for rule in rules)
        or (case.coding and case.coding.terms and case.coding.terms.scenario == "self-repair")
    )
