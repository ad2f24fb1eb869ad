import io
import json

import pytest
from PIL import Image

from casebook import Workspace
from tests.support.banks import make_bank
from tests.support.problems import PACKAGE, write_files, write_zip

STATEMENT = r"""\problemname{Add}
\illustration{0.3}{sunset}{A photograph}
\input{story}
\includegraphics[width=5cm]{add/problem_statement/graph}
\includegraphics{curve.eps}
\displaysample{add/data/sample/1}
\displaysample{add/data/secret/1}
\verbatiminput{../submissions/accepted/a.py}
\remainingsamples"""


def files():
    picture = io.BytesIO()
    Image.new("RGB", (40, 40), "red").save(picture, "PNG")
    return PACKAGE | {
        "problem_statement/problem.en.tex": STATEMENT,
        "problem_statement/story.tex": "Once upon a time. % HIDDEN",
        "problem_statement/graph.png": picture.getvalue(),
        "submissions/accepted/a.py": "HIDDEN",
    }


def prompt_of(workspace, folder):
    workspace.export("prompts", folder / "prompts.jsonl")
    return json.loads((folder / "prompts.jsonl").read_text())["messages"][0]["content"]


@pytest.mark.parametrize("write", [write_files, write_zip])
def test_samples_are_put_in_and_figures_attached_or_named(tmp_path, write):
    workspace = Workspace(tmp_path / "work/bank.xlsx")
    (tmp_path / "work").mkdir()
    added = workspace.import_cases(write(tmp_path / ("add.zip" if write is write_zip else "add"), files()))
    assert "curve.eps" in added.left_out[0]
    parts = {part["type"]: part for part in prompt_of(workspace, tmp_path)}
    text = parts["text"]["text"]
    assert parts["image_url"]["image_url"]["url"].startswith("data:image/png")
    assert all(
        part in text for part in ("Once upon", "[Figure: attachment 1]", "curve.eps: not shown", "sunset")
    )
    assert text.count("1 2") == 1
    assert not any(part in text for part in ("\\", "HIDDEN", "40000"))


def test_an_illustration_is_attached_after_the_figures(tmp_path):
    picture, notices = io.BytesIO(), []
    Image.new("RGB", (40, 40), "blue").save(picture, "JPEG")
    package = write_files(tmp_path / "add", files() | {"problem_statement/sunset.jpg": picture.getvalue()})
    workspace = Workspace(tmp_path / "bank.xlsx", on_warning=notices.append)
    workspace.import_cases(package)
    assert any("a model that takes pictures" in notice for notice in notices)
    parts = prompt_of(workspace, tmp_path)
    kinds = [part["image_url"]["url"].partition(";")[0] for part in parts if part["type"] == "image_url"]
    assert kinds == ["data:image/png", "data:image/jpeg"]
    (text,) = (part["text"] for part in parts if part["type"] == "text")
    assert text.index("[Figure: attachment 2]") < text.index("Once upon")


def test_check_names_the_figures_that_a_row_does_not_attach(tmp_path):
    write_files(tmp_path / "add", files())
    workspace = Workspace(make_bank(tmp_path, [["a", "add"]], ["id", "problem"]))
    assert any("problem_statement/graph.png" in warning for warning in workspace.check().warnings)
    assert "[Figure graph.png: not shown]" in prompt_of(workspace, tmp_path)
