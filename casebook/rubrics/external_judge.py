"""A judge that casebook does not call. Its requests are carried to it, and its replies are brought back."""

from casebook.errors import Waiting
from casebook.rubrics.judge import Opinion, Submission
from casebook.rubrics.judge_spec import EXTERNAL

WAITING = (
    "Waiting for the external judge. `casebook relay` gives its requests as text to paste, and "
    "`casebook export --format judge-requests` as a file."
)


class ExternalJudge:
    """A verdict that has come is in the journal already, so this is asked only for those that have not."""

    @property
    def name(self) -> str:
        return EXTERNAL

    async def judge(self, submission: Submission) -> Opinion:
        raise Waiting(WAITING)
