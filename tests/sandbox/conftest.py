from tests.sandbox.running import any_sandbox
from tests.support.sandboxes import sandbox

__all__ = ["any_sandbox", "sandbox"]
