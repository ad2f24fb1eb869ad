"""How a bank's cases are spread over domains and Bloom categories, against the owner's targets."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated

from msgspec import Meta, Struct

from casebook.cases.case import CATEGORIES, Case
from casebook.cases.categories import main_category
from casebook.cases.values import plain
from casebook.text import counted

# A share this close to its target is on it.
_LEEWAY = 0.05


class CoverageGoals(Struct, frozen=True, forbid_unknown_fields=True):
    """The coverage that you aim for. Each table holds fractions, or percentages if any is above 1."""

    domains: Annotated[dict[str, float], Meta(description="The share of each domain.")] = {}
    categories: Annotated[dict[str, float], Meta(description="The share of each Bloom category.")] = {}

    def __post_init__(self) -> None:
        for table, shares in (("domains", self.domains), ("categories", self.categories)):
            fractions = _fractions(shares).values()
            if not all(share >= 0 for share in fractions) or sum(fractions) > 1.02:
                raise ValueError(f"Write {table} as shares, such as 0.25 or 25, that add up to 100% at most")
        for name in self.categories:
            if main_category(name) is None:
                raise ValueError(f'"{name}" is not a category. Write Facts, Relations, Procedures or Meta')


class Share(Struct, frozen=True):
    """`name` is None for the cases that have no domain, or no category."""

    name: str | None
    cases: int
    share: float
    target: float | None = None


class Coverage(Struct, frozen=True):
    """`advice` has a sentence for each share that is off its target."""

    cases: int
    domains: tuple[Share, ...]
    categories: tuple[Share, ...]
    advice: tuple[str, ...]


def coverage_of(cases: Iterable[Case], targets: CoverageGoals) -> Coverage:
    """The coverage of the enabled cases. Domains that differ only in capitals count as one."""
    enabled = [case for case in cases if case.enabled]
    total = len(enabled)
    spellings: dict[str, str] = {}
    by_domain: Counter[str | None] = Counter()
    for domain, count in Counter(case.domain for case in enabled).most_common():
        by_domain[spellings.setdefault(plain(domain), domain) if domain else None] += count
    by_category: Counter[str | None] = Counter(dict.fromkeys(CATEGORIES, 0))
    for category, count in Counter(case.failure_category for case in enabled).items():
        by_category[main_category(category)] += count
    domain_targets = {spellings.get(plain(n), n): share for n, share in _fractions(targets.domains).items()}
    category_targets: dict[str, float] = {}
    for name, share in _fractions(targets.categories).items():
        main = main_category(name) or name
        category_targets[main] = category_targets.get(main, 0) + share
    domains = _shares(dict(by_domain.most_common()), domain_targets, total)
    categories = _shares(by_category, category_targets, total)
    advice = filter(None, (_advice(share, total) for share in domains + categories))
    return Coverage(total, domains, categories, tuple(advice))


def _fractions(shares: Mapping[str, float]) -> dict[str, float]:
    scale = 100 if any(share > 1 for share in shares.values()) else 1
    return {name: share / scale for name, share in shares.items()}


def _shares(counts: Mapping[str | None, int], targets: Mapping[str, float], total: int) -> tuple[Share, ...]:
    names = sorted(dict.fromkeys([*counts, *targets]), key=lambda name: name is None)
    return tuple(
        Share(name, counts.get(name, 0), counts.get(name, 0) / (total or 1), targets.get(name or ""))
        for name in names
    )


def _advice(share: Share, total: int) -> str | None:
    target = share.target
    if target is None or not total:
        return None
    gap = round(target * total) - share.cases
    if not gap or (share.cases and round(abs(share.share - target), 9) <= _LEEWAY):
        return None
    return (
        f"{share.name} is {share.share:.0%} of the bank, against a target of {target:.0%}: "
        f"about {counted(abs(gap), 'case')} too {'few' if gap > 0 else 'many'}."
    )
