from tests.repository.conftest import bubblewrap  # noqa: F401
from tests.support.sandboxes import sandbox  # noqa: F401
