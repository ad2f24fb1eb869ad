import tomllib

import pytest

from casebook.bank.importers.promptfoo.documents import load
from casebook.errors import CasebookError
from casebook.files import read_toml
from casebook.problems.loader import load_problem

DOTS = ".".join("a" * 100_000)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"x = 1\n{DOTS} = 1", "line 2: a key has more than 100 parts"),
        (f"[{DOTS}]", "more than 100 parts"),
        ("x = {" + " . ".join(['"a"', "'b'"] * 20_000) + " = 1}", "more than 100 parts"),
        ("x = " + "[" * 20_000, "too deeply"),
        ("x = " + "1" * 20_000, "too many digits"),
    ],
    ids=["key", "table", "quoted", "brackets", "number"],
)
def test_toml_without_end_is_refused_for_its_cause(tmp_path, text, cause):
    (path := tmp_path / "a.toml").write_text(text)
    with pytest.raises(CasebookError, match=cause):
        read_toml(path)


def test_dots_in_toml_text_and_comments_are_no_key(tmp_path):
    text = f'# {DOTS}\na = "\\"{DOTS}"\nb = """\n"{DOTS}""""\nc = \'\'\'\n{DOTS}\'\'\'\nd = [{"1.5," * 200}]'
    (path := tmp_path / "a.toml").write_text(text)
    assert read_toml(path) == tomllib.loads(text)


@pytest.mark.parametrize("nest", ["[", "{a: ", "- "])
def test_deep_yaml_is_refused_for_its_depth(tmp_path, nest):
    (path := tmp_path / "problem.yaml").write_text("name:\n  " + nest * 10_000)
    for read in (lambda: load(path), lambda: load_problem(tmp_path)):
        with pytest.raises(CasebookError, match="line 2 is nested more than 100 levels"):
            read()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("[*a{0}, *a{0}]", "repeat without end"),
        ("{{<<: [*a{0}, *a{0}]}}", "repeat without end"),
        ("[*a{0}]", "nest too deeply"),
    ],
)
def test_yaml_aliases_are_measured_before_they_are_written_out(tmp_path, line, cause):
    lines = [f"a{number + 1}: &a{number + 1} {line.format(number)}" for number in range(300)]
    (path := tmp_path / "config.yaml").write_text("\n".join(["a0: &a0 {x: y}", *lines]))
    with pytest.raises(CasebookError, match=cause):
        load(path)
