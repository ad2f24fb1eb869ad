"""kill -9 and Ctrl-C, at moments drawn from a command's calls to the system."""

import random
import signal
from collections import Counter

import pytest

from tests.faults.doomed import STAGES
from tests.faults.scene import CONCURRENCY, LONG, SEED, Scene, calls_by_stage
from tests.support.model_server import ModelServer

# One run is ended in each stage in turn, as it is resumed, so that few commands go to waste.
ROUND = ["start", "calls", "calls", "closing", "workbook", "workbook", "json"]


@pytest.fixture(scope="module")
def lengths(tmp_path_factory):
    with ModelServer() as server:
        found = calls_by_stage(Scene(tmp_path_factory.mktemp("undisturbed"), server))
    assert found.keys() == {"start", *STAGES.values()}
    return found


def live(scene, name, fate=""):
    """One command. Returns it, and how many of its calls it did not get to record."""
    before = scene.paid()
    arguments = ["resume", "--json"] if scene.records() else scene.run
    done = scene.launch("tests.faults.doomed", *arguments, env={"KEY": name, "FATE": fate})
    scene.check_unharmed()
    calls = scene.calls(name)
    assert not calls.keys() & before.keys(), f"{fate}: a recorded call was paid for again"
    unrecorded = calls.total() - (scene.paid() - before).total()
    assert unrecorded <= CONCURRENCY, fate
    return done, unrecorded


@pytest.mark.parametrize(
    ("ending", "code", "times"),
    [("SIGKILL", -signal.SIGKILL, 200 if LONG else 8), ("SIGINT", 130, 30 if LONG else 4)],
)
def test_a_run_outlives_being_ended_anywhere(tmp_path, server, lengths, figures, ending, code, times):
    chance, ended, repeats, runs = random.Random(SEED), Counter(), [], 0
    while ended.total() < times:
        runs += 1
        assert runs <= times, "the signals miss"
        scene = Scene(tmp_path / str(runs), server)
        chosen = sorted(chance.sample(range(len(ROUND)), min(len(ROUND), times - ended.total())))
        for life, stage in enumerate(ROUND[index] for index in chosen):
            left = 1 - scene.paid().total() / (2 * len(scene.truth)) if stage == "calls" else 1
            fate = f"{ending} {stage} {chance.randint(1, max(1, int(lengths[stage] * left)))}"
            done, unrecorded = live(scene, f"key-{runs}-{life}", fate)
            assert done.code in (code, 0), f"{fate}: {done.output}"
            if done.code:
                ended[stage] += 1
                repeats.append(unrecorded)
        scene.check_finished(live(scene, "key-last")[0])
    places = ", ".join(f"{stage} {count}" for stage, count in ended.items())
    figures(
        f"{ending}, seed {SEED}: {times} times in {runs} runs ({places}). Calls repeated: {sum(repeats)} in "
        f"all, at most {max(repeats)} after one, with {CONCURRENCY} in flight. Recorded calls lost: 0."
    )
