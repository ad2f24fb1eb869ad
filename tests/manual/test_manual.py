"""The README and the docs describe the product as it is, and their examples run."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import click
import pytest

from casebook.cli.main import casebook as commands
from casebook.settings import Settings, load_settings
from tests.support.banks import edit, write_answers
from tests.support.command import REPOSITORY, Casebook
from tests.support.model_server import ModelServer, verdict

PAGES = {path.name: path for path in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]}
# These need a server, a download or a file of the reader's own, so they are parsed and not run.
NEEDS_MORE = re.compile(
    r"://|\b(local|anthropic|gemini|ollama)\b|--(agent|cluster|labels|work-trees)\b|\b(import|generate)\b"
    r"|export\.zip|--model house|--model support|connect support|swebench|livecodebench|\$"
)
PRICED = "".join(
    f'[models."{name}"]\nprice = {{input = 1, output = 1}}\n'
    for name in ("openai/JUDGE", "openai/MODEL", "a", "b", "c")
)


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page, *languages):
    fenced = re.findall(r"^ *```(\w*)\n(.*?)^ *```$", text_of(page), re.MULTILINE | re.DOTALL)
    return [body for language, body in fenced if language in languages]


def examples(page):
    """Each command's words and exit code, which is 0 unless its line ends in `# exits with N`."""
    # The reference shows each command's usage, which is a pattern and not an example.
    text = "" if page == "reference.md" else "\n".join(blocks(page, "sh", "", "yaml"))
    # A shell line goes on after a backslash, and a folded YAML line with its next flag.
    lines = re.sub(r"\\\n|\n +(?=--)", " ", text).splitlines()
    found = (
        re.match(r"\s*(?:- )?(?:run: )?((?:casebook|cd) .*?)(?:# exits with (\d+))?$", line) for line in lines
    )
    return [(shlex.split(match[1], comments=True), int(match[2] or 0)) for match in found if match]


@pytest.mark.parametrize("page", PAGES)
def test_every_example_parses(page, tmp_path):
    for (program, name, *arguments), _ in examples(page):
        if program == "casebook":
            commands.get_command(click.Context(commands), name).make_context(name, arguments)
    for body in blocks(page, "toml"):
        if set(tomllib.loads(body)) <= set(Settings.__struct_fields__):
            (tmp_path / "casebook.toml").write_text(body, encoding="utf-8")
            load_settings(tmp_path)


def know_the_answers(server, cases):
    """Makes the model right on prose and the judge fair, so that an example has one right exit code."""
    expected = {case["input"]["user_input"]: case["expected"] for case in cases}
    wrong = {case.get("bad_answer") for case in cases}

    def answer(request):
        if request.question == cases[0]["input"]["user_input"]:
            # The tutorial marks this answer in one run alone, so each prompt version must get its own.
            return f"{cases[0]['expected']} I was told: {request.system}"
        # The starter's two cases with no expected answer have mechanical rules, which this meets.
        return expected.get(request.question) or "The sea, on 2024-03-05."

    def judge(request):
        reply, rules = request.judging
        return verdict({id: id.startswith("I") == (reply not in wrong) for id in rules})

    server.answer, server.judge = answer, judge


def save_a_conversation(folder):
    (folder / "AI fails").mkdir(exist_ok=True)
    (conversation,) = blocks("tutorial.md", "text")
    (folder / "AI fails/prime.txt").write_text(conversation, encoding="utf-8")


@pytest.fixture(scope="module")
def used_workspace(tmp_path_factory):
    """The starter after two runs and a mark, with the files that the pages have their reader make."""
    folder = tmp_path_factory.mktemp("manual")
    with ModelServer() as server:
        casebook = Casebook(folder)
        casebook.env |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "unused"}
        casebook("init")
        casebook("sync")
        know_the_answers(server, json.loads((folder / "cases/bank.json").read_text(encoding="utf-8")))
        settings = folder / "casebook.toml"
        defaults = '[run]\nmodel = "openai/MODEL"\njudge = "openai/JUDGE"\n'
        settings.write_text(settings.read_text().replace("[run]\n", defaults) + PRICED)
        edit(folder / "bank.xlsx", "Cases", Z1="GPT4", Z2="Canberra")
        for version in ("v1", "v2"):
            casebook("run", "--prompt-version", version)
        casebook("mark", "--run", 2, "--case", "CASE-002", "--verdict", "pass")
        shutil.copy(folder / "bank.xlsx", folder / "returned.xlsx")
        write_answers(folder / "answers.jsonl", [("CASE-001", "Canberra")])
        save_a_conversation(folder)
        yield casebook


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page) or blocks(page, "python")])
def test_each_example_exits_with_the_code_that_its_page_gives(page, used_workspace, casebook, tmp_path):
    folder = shutil.copytree(used_workspace.folder, tmp_path / "workspace")
    casebook.env = used_workspace.env
    for (program, *arguments), code in examples(page):
        if program == "cd":
            folder /= arguments[0]
            save_a_conversation(folder)
        elif not NEEDS_MORE.search(shlex.join(arguments)):
            casebook(*arguments, cwd=folder, code=code)
    for program in blocks(page, "python"):
        subprocess.run([sys.executable, "-c", program], cwd=folder, env=casebook.env, check=True)


def test_every_command_is_explained_outside_the_reference():
    manual = "\n".join(text_of(page) for page in PAGES if page != "reference.md")
    for name in commands.list_commands(click.Context(commands)):
        assert f"casebook {name}" in manual, name


def test_every_link_leads_somewhere_and_every_page_is_listed():
    for page, path in PAGES.items():
        assert page == "README.md" or f"docs/{page}" in text_of("README.md")
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", text_of(page), flags=re.DOTALL)
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            linked = path.parent / target if target else path
            assert linked.exists(), (page, target)
            if anchor:
                titles = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
                assert anchor in anchors, (page, target, anchor)


def test_pages_that_messages_name_exist():
    for path in REPOSITORY.glob("casebook/**/*.py"):
        for page in re.findall(r"docs/([\w-]+\.md)", path.read_text(encoding="utf-8")):
            assert page in PAGES, path
