"""The two ways that things go wrong: the user must mend something, or a part we rely on broke."""

from casebook.prompts import Usage


class CasebookError(Exception):
    """Bad input or set-up. Each problem gives its place, its cause and its fix."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class Fault(Exception):
    """A provider, judge or sandbox broke. That says nothing of the answer, so it is never a verdict.

    `reply` keeps what could not be read, and `usage` what was paid for all the same.
    """

    def __init__(self, message: str, reply: str | None = None, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.reply = reply
        self.usage = usage


class Waiting(Fault):
    """Nothing broke: the reply is to come from outside, and has not yet."""


class Outage(Fault):
    """A fault that further calls would meet too, such as a rate limit that never clears."""


class Refused(Outage):
    """The provider turned down the set-up itself: a wrong key, an unknown model."""


class CostCapReached(Outage):
    """The next call could pass `--max-cost`, so it was not made."""


class Unwritable(Exception):
    """A spreadsheet cannot take a change now, and is as it was. The message gives the cause and the fix."""
