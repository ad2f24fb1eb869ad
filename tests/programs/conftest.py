from tests.support.problems import any_sandbox, judge
from tests.support.sandboxes import sandbox

__all__ = ["any_sandbox", "judge", "sandbox"]
