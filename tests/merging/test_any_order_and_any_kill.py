import os
import random
import shutil

import pytest

from tests.support.model_server import error
from tests.support.team import Copy, sync

LONG = os.environ.get("CASEBOOK_FAULTS") == "long"
SEED = int(os.environ.get("CASEBOOK_FAULTS_SEED", "0"))


def act(copy, others, chance):
    """One random thing that a colleague might do."""
    word, last = f"{chance.random():.6f}", len(copy.workspace.history().runs)
    copy.server.answer = lambda request: f"{chance.choice(['Paris', 'Rome Lima'])} {word}"
    match chance.choice(["run", "named baseline", "regrade", "resume", "mark", "tab", "merge"]):
        case "run":
            copy.run(model=chance.choice(["openai/a", "openai/b"]), concurrency=1)
        case "named baseline":
            copy.run(baseline=chance.randint(1, last), concurrency=1)
        case "regrade":
            copy.regrade(chance.randint(1, last))
        case "resume":
            copy.workspace.resume(2)
        case "mark":
            copy.workspace.mark(run=chance.randint(1, last), case="FR", note=word)
        case "tab":
            copy.mark_tab(chance.randint(1, last), "IT", note=word)
            copy.workspace.triage()
        case "merge":
            copy.merge(chance.choice(others))


@pytest.mark.parametrize("seed", range(SEED, SEED + (40 if LONG else 2)))
def test_random_histories_merged_in_any_order_end_the_same(ours, seed):
    chance = random.Random(seed)
    ours.server.answer = lambda request: error(400) if "Peru" in request.question else "Paris"
    ours.run()  # unfinished, so that several copies may each finish it
    copies = [ours, ours.clone("second"), ours.clone("third")]
    for _ in range(10):
        copy = chance.choice(copies)
        act(copy, [each for each in copies if each is not copy], chance)
    stories = [copy.story() for copy in copies]
    answers = {answer for story in stories for results, _, _ in story.values() for answer in results}
    notes = set().union(*(copy.notes() for copy in copies))
    pairs = [(first, second) for first in copies for second in copies if first is not second]
    for copy, other in chance.sample(pairs, len(pairs)):
        copy.merge(other)
    story = ours.story()
    assert {answer for results, _, _ in story.values() for answer in results if answer[1]} == {
        answer for answer in answers if answer[1]
    }
    for copy in copies:
        assert copy.story() == story and copy.notes() >= notes and copy.notes() == ours.notes()
        assert len(copy.reports()) == len(story)
    chance.choice(copies[1:]).check_settled(ours)


def states_during(copy, action, monkeypatch, tmp_path):
    """The folder as a kill would leave it, just before each call that makes a change last."""
    states, seen, busy = [], [], []

    def watched(real):
        def call(*arguments, **options):
            if not busy and (files := copy.files()) not in seen:
                busy.append(True)
                seen.append(files)
                states.append(tmp_path / f"killed-{len(states)}")
                shutil.copytree(copy.folder, states[-1], ignore=shutil.ignore_patterns("*.lock", "merging"))
                busy.clear()
            return real(*arguments, **options)

        return call

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "unlink", "fsync"):
            patch.setattr(os, name, watched(getattr(os, name)))
        action()
    return [Copy(state, copy.server) for state in states]


@pytest.mark.parametrize("way", ["folder", "git", "sync"])
def test_a_kill_at_any_point_loses_nothing(ours, way, monkeypatch, tmp_path):
    if way == "git":
        ours.git("init", "-qb", "main", "--template=")
        ours.commit()
    theirs, base = ours.clone("theirs"), ours.files()
    ours.run("FR")
    theirs.run("IT")
    theirs.regrade()
    for copy in (ours, theirs):
        copy.workspace.mark(case="PE", note=copy.folder.name)
    story, source = ours.story() | theirs.story(), theirs if way == "folder" else None
    if way == "git":
        ours.commit()
        theirs.commit()
        ours.git("pull", "--no-rebase", theirs.folder, "main", code=1)
    elif way == "sync":
        sync(base, ours, theirs, theirs_wins=lambda path: path.name == "ledger.jsonl")
    states = states_during(ours, lambda: ours.merge(source), monkeypatch, tmp_path)
    assert len(states) > 10
    for killed in states if LONG else random.Random(SEED).sample(states, 4):
        assert killed.merge(source).exit_code == 0
        assert killed.workspace.verify().changes == [] and killed.story() == story
        assert (killed.folder / "runs/bank/marks.jsonl").read_bytes().count(b"\n") == 2
