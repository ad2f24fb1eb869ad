"""Views of a bank by how unlikely its cases are to be in a model's training data."""

from datetime import date

from casebook.cases.case import Case

_DAYS = {"fresh-365d": 365, "fresh-90d": 90, "fresh-30d": 30}
VIEWS = ("all", "post-cutoff", *_DAYS, "private")


def in_view(case: Case, view: str, *, today: date, cutoff: date | None) -> bool:
    """A case with no `published_at` is in no dated view, and neither is any for a model with no cut-off."""
    if view in ("all", "private"):
        return view == "all" or bool(case.private)
    if case.published_at is None:
        return False
    if view == "post-cutoff":
        return cutoff is not None and case.published_at > cutoff
    return (today - case.published_at).days <= _DAYS[view]
