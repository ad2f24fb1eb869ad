"""Small repository tasks, written where a test wants them."""

import zipfile
from importlib import metadata

from casebook.cases.case import Case, Coding
from casebook.programs.repository.trees import diff_of

BROKEN = "def add(a, b):\n    return a - b\n"
FIXED = "def add(a, b):\n    return a + b\n"

VISIBLE = """\
import unittest
from calc import add

class Shown(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(1, 0), 1)

    def test_one(self):
        self.assertEqual(add(1, 1), 2)
"""

HIDDEN = """\
import unittest
from calc import add

class Secret(unittest.TestCase):
    def test_sum(self):
        "Adds two numbers."
        self.assertEqual(add(40, 2), 42, "KEY-MARKER")
"""

MANIFESTS = {
    "unittest": """\
version = 1
[tests]
command = ["unittest", "discover", "-s", "tests"]
fail_to_pass = ["test_secret.Secret.test_sum"]
pass_to_pass = ["test_add.Shown.test_zero"]
visible = ["test_add"]
""",
    "pytest": """\
version = 1
[tests]
command = ["pytest", "tests"]
fail_to_pass = ["tests/test_secret.py::Secret::test_sum"]
pass_to_pass = ["tests/test_add.py::Shown::test_zero"]
visible = ["tests/test_add.py"]
[environment]
requirements = ["pytest"]
""",
}

LEXERS = ("__init__", "_mapping", "diff", "python")
SNAPSHOT = {"calc.py": BROKEN, "tests/test_add.py": VISIBLE}


def write_files(folder, files):
    for name, text in files.items():
        if text is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def patch(changes, before=SNAPSHOT):
    """A diff that gives files this content, or deletes those set to None."""
    old, new = (
        {name: text.encode() for name, text in files.items() if text is not None}
        for files in (before, before | changes)
    )
    return diff_of(old, new)


def make_task(root, runner="unittest", files=None):
    defaults = {
        "task.toml": MANIFESTS[runner],
        "issue.md": "# add subtracts\n\n`add(1, 1)` gives 0.\n",
        "hidden/tests/test_secret.py": HIDDEN,
        "reference.patch": patch({"calc.py": FIXED + "# KEY-MARKER\n"}),
        **{f"repo/{name}": text for name, text in SNAPSHOT.items()},
    }
    write_files(root / "task", defaults | (files or {}))
    return Case("add", "", coding=Coding(problem="task", repository=True))


def pack_own_pytest(folder):
    """Wheels of the pytest that is running, so that an environment is really built, with no network."""
    for name in ("pytest", "pluggy", "iniconfig", "packaging", "pygments"):
        package = metadata.distribution(name)
        with zipfile.ZipFile(folder / f"{name}-{package.version}-py3-none-any.whl", "w") as wheel:
            for file in package.files:
                unused_lexer = "lexers" in file.parts and file.stem not in LEXERS
                if ".." not in file.parts and file.suffix != ".pyc" and not unused_lexer:
                    wheel.write(package.locate_file(file), str(file))
