"""The jury's submissions to a problem, and what is expected of each."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from msgspec import Struct
from msgspec.structs import replace

from casebook.problems.languages import Language, find_language, language_of
from casebook.problems.problem_files import Contents
from casebook.problems.yaml_config import ProblemConfig, read_config

_CONFIG = "submissions/submissions.yaml"
_NOT_PROGRAMS = (".md", ".txt", ".yaml", ".pdf", ".tex", ".desc", ".in", ".ans", ".out")
# The format knows no MLE or OLE: to it they are crashes.
_CRASHES = ("RE", "MLE", "OLE")
_FAILURES = ("WA", "TLE", *_CRASHES)
_REQUIRED = {
    "wrong_answer": ("WA",),
    "time_limit_exceeded": ("TLE",),
    "run_time_error": _CRASHES,
    "runtime_error": _CRASHES,
    "memory_limit_exceeded": ("MLE",),
    "output_limit_exceeded": ("OLE",),
    "brute_force": ("TLE", *_CRASHES),
    "rejected": _FAILURES,
    "partially_accepted": _FAILURES,
}


class JurySubmission(Struct, frozen=True):
    """A file or a folder at submissions/<verdict>/<name>."""

    file: str
    verdict: str  # the jury's, as its folder is named
    files: tuple[str, ...] = ()  # of a folder
    required: tuple[str, ...] = ()  # some test must get one of these verdicts
    permitted: tuple[str, ...] = ()  # if there are any, no test may get another
    sets_limit: bool = False  # a derived time limit must leave room for it
    language: str | None = None

    @property
    def name(self) -> str:
        return self.file.removeprefix("submissions/")

    @property
    def must_pass(self) -> bool:
        return self.permitted == ("AC",)


def find_submissions(contents: Contents, *, legacy: bool = True) -> tuple[JurySubmission, ...]:
    """In the legacy format only accepted ones set the limit. Later, all do that must not time out."""
    programs: dict[str, list[str]] = {}
    for name in contents.under("submissions"):
        if name.count("/") > 1 and not name.endswith(_NOT_PROGRAMS):
            programs.setdefault("/".join(name.split("/")[:3]), []).append(name)
    rules = read_config(contents, _CONFIG) if _CONFIG in contents and not legacy else ProblemConfig({}, "")
    timed = ("accepted",) if legacy else ("accepted", "wrong_answer", "run_time_error")
    found = []
    for path, names in programs.items():
        verdict = path.split("/")[1]
        submission = JurySubmission(
            path,
            verdict,
            files=() if names == [path] else tuple(names),
            required=_REQUIRED.get(verdict, ()),
            permitted=("AC",) if verdict == "accepted" else (),
            sets_limit=verdict in timed,
        )
        for pattern in sorted(rules.values, key=len):
            if any(fnmatchcase(n, one) for one in _expanded(pattern) for n in (submission.name, verdict)):
                submission = _under(submission, rules.section(pattern))
        found.append(submission)
    return tuple(found)


def language_for(
    submission: JurySubmission, contents: Contents, languages: Mapping[str, Language]
) -> Language | str:
    """Its language, or else why it cannot be run."""
    names = submission.files or (submission.file,)
    owners = (language_of(languages, name) for name in names)
    named = submission.language
    language = find_language(languages, named) if named else next(filter(None, owners), None)
    if language is None:
        kind = named or f".{names[0].rpartition('.')[2]}"
        return f"sandbox/languages.toml has no language for {kind}"
    if any(re.match(rb"#!.*(python|pypy)2", contents.read(name)) for name in names):
        return "it is in Python 2"
    return language


def _expanded(pattern: str) -> Iterator[str]:
    if found := re.search(r"\{([^{}]*)\}", pattern[:300]):
        for choice in found[1].split(","):
            yield from _expanded(pattern[: found.start()] + choice + pattern[found.end() :])
    else:
        yield pattern


def _under(submission: JurySubmission, rule: ProblemConfig) -> JurySubmission:
    def verdicts(key: str) -> tuple[str, ...]:
        return tuple(one for word in rule.words(key) for one in (_CRASHES if word == "RTE" else (word,)))

    permitted, use = verdicts("permitted"), (rule.text("use_for_time_limit") or "").lower()
    sets_limit = "TLE" not in permitted if permitted else submission.sets_limit
    return replace(
        submission,
        required=verdicts("required") or submission.required,
        permitted=permitted or submission.permitted,
        sets_limit=use == "lower" or (sets_limit and use not in ("false", "upper")),
        language=rule.text("language") or submission.language,
    )
