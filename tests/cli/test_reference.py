"""The reference page follows the code."""

import re

from casebook.cli.reference import reference
from tests.support.command import REPOSITORY


def test_the_page_is_what_the_code_gives():
    page = (REPOSITORY / "docs/reference.md").read_text(encoding="utf-8")
    assert page == reference() + "\n", "python -m casebook.cli.reference > docs/reference.md"


def test_it_names_every_variable_of_casebooks_own():
    source = "".join(path.read_text(encoding="utf-8") for path in (REPOSITORY / "casebook").rglob("*.py"))
    variables = set(re.findall(r'environ(?:\.get\(|\[)"(CASEBOOK_(?!GOOGLE)\w+)"', source))
    page = reference()
    assert variables and {name for name in variables if f"`{name}`" not in page} == set()
