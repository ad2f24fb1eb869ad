"""Settling a coding case's terms for a run: its language and its limits."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from casebook.cases.case import Case, Terms
from casebook.problems.languages import Language, require_language
from casebook.problems.loader import problem_of, scaled
from casebook.problems.problem import DEFAULT_TIME_MS
from casebook.problems.time_limits import stored_limit_ms


def settled(
    case: Case, wanted: Terms, languages: Mapping[str, Language], root: Path, files: str = ""
) -> Case:
    """A derived limit comes from the frozen version at `files`, or else from the workspace `root`."""
    coding = case.coding
    if coding is None or coding.repository:
        return case
    language = require_language(languages, wanted.language or coding.language)
    terms = replace(wanted, time_factor=language.time_factor, memory_factor=language.memory_factor)
    problem = problem_of(root / files, replace(coding, terms=None))
    if problem.derivation and not terms.derived_ms and coding.problem_hash:
        key = coding.problem_hash
        terms = replace(terms, derived_ms=stored_limit_ms(root / files, key) or stored_limit_ms(root, key))
    unmeasured = bool(problem.derivation and not terms.derived_ms)
    limit = (problem.derivation and terms.derived_ms) or problem.time_ms or DEFAULT_TIME_MS
    terms = replace(
        terms,
        time_limit_ms=None if unmeasured else scaled(limit, terms.time_factor),
        unmeasured=unmeasured,
        scenario=problem.scenario,
    )
    return with_terms(case, terms)


def with_derived_limit(case: Case, limit_ms: int) -> Case:
    terms = (case.coding and case.coding.terms) or Terms()
    applied = scaled(limit_ms, terms.time_factor)
    return with_terms(case, replace(terms, derived_ms=limit_ms, time_limit_ms=applied, unmeasured=False))


def with_terms(case: Case, terms: Terms) -> Case:
    assert case.coding is not None
    return replace(case, coding=replace(case.coding, terms=terms))
