"""Run pytest as the user nobody. Root collects the tests first, since the checkout may be private."""

import os
import sys
import tempfile

import pytest

from casebook.sandbox import bootstrap

NOBODY = 65534


class LeaveRoot:
    def pytest_collection_finish(self):
        bootstrap.greeting({})
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, NOBODY, NOBODY)
        options = ["-q", "--tb=native", "-p", "no:cacheprovider", f"--basetemp={folder}/base"]
        status = pytest.main([*options, *sys.argv[1:]], plugins=[LeaveRoot()])
    sys.exit(status)
