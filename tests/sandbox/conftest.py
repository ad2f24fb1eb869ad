from tests.sandbox.programs import any_sandbox

__all__ = ["any_sandbox"]
