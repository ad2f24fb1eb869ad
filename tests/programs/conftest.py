from tests.support.problems import any_sandbox, judge

__all__ = ["any_sandbox", "judge"]
