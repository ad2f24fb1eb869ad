"""The README and the docs describe the product as it is, and their examples run."""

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
from tests.support.model_server import ModelServer

PAGES = {path.name: path for path in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]}
# These need a server, a download or a file of the reader's own, so they are parsed and not run.
NEEDS_MORE = re.compile(
    r"://|\b(local|anthropic|gemini|ollama)\b|--(agent|cluster|labels|work-trees)\b|\b(import|generate)\b"
    r"|export\.zip|--model house|swebench|livecodebench|\$"
)
PRICED = "".join(
    f'[models."openai/{name}"]\nprice = {{input = 1, output = 1}}\n' for name in ("gpt-4o", "gpt-4o-mini")
)


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page, *languages):
    fenced = re.findall(r"^ *```(\w*)\n(.*?)^ *```$", text_of(page), re.MULTILINE | re.DOTALL)
    return [body for language, body in fenced if language in languages]


def examples(page):
    lines = "\n".join(blocks(page, "sh", "", "yaml")).replace("\\\n", " ").splitlines()
    found = (re.match(r"\s*(?:- )?(?:run: )?((?:casebook|cd) .*)", line) for line in lines)
    return [shlex.split(match[1], comments=True) for match in found if match]


@pytest.mark.parametrize("page", PAGES)
def test_every_example_parses(page, tmp_path):
    for program, name, *arguments in examples(page):
        if program == "casebook":
            commands.get_command(click.Context(commands), name).make_context(name, arguments)
    for body in blocks(page, "toml"):
        if set(tomllib.loads(body)) <= set(Settings.__struct_fields__):
            (tmp_path / "casebook.toml").write_text(body, encoding="utf-8")
            load_settings(tmp_path)


@pytest.fixture(scope="module")
def used_workspace(tmp_path_factory):
    """The starter after two runs, with the files that the pages have their reader make."""
    folder = tmp_path_factory.mktemp("manual")
    with ModelServer() as server:
        casebook = Casebook(folder)
        casebook.env |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "unused"}
        casebook("init")
        settings = folder / "casebook.toml"
        defaults = '[run]\nmodel = "openai/gpt-4o-mini"\njudge = "openai/gpt-4o"\n'
        settings.write_text(settings.read_text().replace("[run]\n", defaults) + PRICED)
        edit(folder / "bank.xlsx", "Cases", Z1="GPT4", Z2="Canberra")
        for version in ("v1", "v2"):
            casebook(
                "run",
                "--model",
                "openai/gpt-4o-mini",
                "--judge",
                "openai/gpt-4o",
                "--prompt-version",
                version,
            )
        shutil.copy(folder / "bank.xlsx", folder / "returned.xlsx")
        write_answers(folder / "answers.jsonl", [("CASE-001", "Canberra")])
        (folder / "AI fails").mkdir()
        (folder / "AI fails/prime.txt").write_text("User: Is 91 prime?\nAssistant: Yes.\nWanted: Says no.")
        yield casebook


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page) or blocks(page, "python")])
def test_the_examples_run(page, used_workspace, casebook, tmp_path):
    folder = shutil.copytree(used_workspace.folder, tmp_path / "workspace")
    casebook.env = used_workspace.env
    for program, *arguments in examples(page):
        if program == "cd":
            folder /= arguments[0]
        elif not NEEDS_MORE.search(shlex.join(arguments)):
            done = casebook(*arguments, cwd=folder, code=None)
            # The loopback model answers badly, so gates may fail and a deep check may find fault.
            assert done.code != 2 or "--deep" in arguments, (arguments, done.output)
    for program in blocks(page, "python") if page == "python.md" else ():
        subprocess.run([sys.executable, "-c", program], cwd=folder, env=casebook.env, check=True)


def test_every_command_and_flag_is_in_the_manual():
    manual = "\n".join(map(text_of, PAGES))
    context = click.Context(commands)
    for name in commands.list_commands(context):
        command = commands.get_command(context, name)
        assert f"casebook {name}" in manual and command.help
        for option in command.params:
            if isinstance(option, click.Option):
                assert option.help and re.search(rf"{option.opts[0]}(?![\w-])", manual), (name, option.opts)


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
