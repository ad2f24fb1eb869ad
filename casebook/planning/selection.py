"""Which of a bank's cases a command is about."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date

from casebook.cases.case import Case
from casebook.cases.freshness import VIEWS, in_view
from casebook.errors import CasebookError
from casebook.options import FilterOptions, Names, names, options_of
from casebook.settings import Suite
from casebook.targets.spec import TargetSpec
from casebook.text import excerpt, suggestion


def select_cases(
    cases: Sequence[Case],
    options: FilterOptions,
    suites: Mapping[str, Suite],
    models: Sequence[TargetSpec] = (),
) -> list[Case]:
    """The enabled cases that match every filter, in the bank's order."""
    if empty := [name for name in options_of(FilterOptions) if options.get(name) in ([], "")]:
        raise CasebookError(f"No case is selected, as {empty[0]} is empty. Name one, or leave it out.")
    chosen = [case for case in cases if case.enabled]
    _refuse_unknown_cases(names(options.get("case")), cases)
    _refuse_unknown("domain", "--domain", options.get("domain"), (case.domain for case in chosen))
    _refuse_unknown("tag", "--tag", options.get("tag"), (tag for case in chosen for tag in case.tags))
    by_flags = Suite(options.get("case", []), options.get("domain", []), options.get("tag", []))
    chosen = list(filter(_matcher(by_flags), chosen))
    if suite := options.get("suite"):
        chosen = list(filter(suite_matcher(suite, suites, models), chosen))
    if not chosen:
        raise CasebookError(
            "No enabled case matches all of --case, --domain, --tag and --suite. Leave one of them out. "
            "A dated suite needs the column published_at, and the suite private needs the column private."
        )
    return chosen[: options.get("limit")]


def suite_matcher(
    name: str, suites: Mapping[str, Suite], models: Sequence[TargetSpec]
) -> Callable[[Case], bool]:
    if name in suites:
        return _matcher(suites[name])
    if name not in VIEWS:
        known = [*VIEWS, *suites]
        raise CasebookError(f'There is no suite "{name}".{suggestion(name, known)} Use {", ".join(known)}.')
    cutoffs = [model.cutoff for model in models if model.cutoff]
    if name == "post-cutoff" and (len(cutoffs) < len(models) or not models):
        unknown = next((model.name for model in models if not model.cutoff), "NAME")
        raise CasebookError(
            f'The suite post-cutoff needs each model\'s training cut-off. Under [models."{unknown}"] in '
            "casebook.toml, add a line such as cutoff = 2025-06-30."
        )
    # The latest cut-off, so that models which run side by side get the same cases.
    today, cutoff = date.today(), max(cutoffs, default=None)
    return lambda case: in_view(case, name, today=today, cutoff=cutoff)


def _folded(values: Names | None) -> set[str]:
    return {value.casefold() for value in names(values)}


def _matcher(suite: Suite) -> Callable[[Case], bool]:
    ids, domains, difficulties = set(names(suite.case)), _folded(suite.domain), _folded(suite.difficulty)
    tags, unwanted = _folded(suite.tag), _folded(suite.without_tag)
    return lambda case: (
        (not ids or case.id in ids)
        and (not domains or (case.domain or "").casefold() in domains)
        and (not difficulties or (case.difficulty or "").casefold() in difficulties)
        and (not tags or any(tag.casefold() in tags for tag in case.tags))
        and not any(tag.casefold() in unwanted for tag in case.tags)
    )


def _refuse_unknown_cases(ids: list[str], cases: Sequence[Case]) -> None:
    enabled = {case.id: case.enabled for case in cases} if ids else {}
    problems = [
        f'The case "{case_id}" is switched off. Write yes in its enabled cell.'
        if case_id in enabled
        else f'The bank has no case "{case_id}" that can run.{suggestion(case_id, enabled)}'
        for case_id in ids
        if not enabled.get(case_id)
    ]
    if problems:
        raise CasebookError(*problems)


def _refuse_unknown(kind: str, flag: str, wanted: Names | None, present: Iterable[str | None]) -> None:
    known = sorted({value for value in present if value}) if wanted else []
    if missing := sorted(_folded(wanted) - _folded(known)):
        listed = f"It has: {excerpt(', '.join(known), 300)}." if known else f"Leave out {flag}."
        raise CasebookError(f'No enabled case of the bank has the {kind} "{missing[0]}". {listed}')
