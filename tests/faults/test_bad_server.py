"""A server that fails three calls in ten, in every way that servers do."""

import json
import random
from collections import Counter

from tests.faults.scene import LONG, SEED, Scene
from tests.support.model_server import Response, completion, error, judge_by_last_word

PAGE = "<html><title>Just a moment</title><body>yes</body></html>"
WHOLE = json.dumps(completion("yes, but this is only half of it").body)
FAILURES = {
    "429": error(429, "Slow down", retry_after_ms=5),
    "500": error(500),
    "503": Response(503, PAGE, {"Content-Type": "text/html"}),
    "reset": Response(None),
    "hang": Response(None),
    "HTML": Response(200, PAGE, {"Content-Type": "text/html"}),
    "half-sent": Response(200, WHOLE[: len(WHOLE) // 2], {"Content-Length": len(WHOLE)}),
    "half JSON": Response(200, WHOLE[: len(WHOLE) // 2]),
}


def test_failures_cost_time_and_nothing_else(tmp_path, server, figures):
    scene = Scene(tmp_path, server, cases=1000 if LONG else 60)
    tries, failed = Counter(), []

    def unreliable(serve):
        def respond(request):
            # By the call and its number of tries, so that the order of arrival does not matter.
            call = request.judging[0].split()[0] + " judged" if request.judging else request.question
            tries[call] += 1
            chance = random.Random(f"{SEED} {call} {tries[call]}")
            if chance.random() >= 0.3:
                return serve(request)
            failed.append(kind := chance.choice(list(FAILURES)))
            if kind == "hang":
                server.closing.wait()
            return FAILURES[kind]

        return respond

    server.answer, server.judge = unreliable(scene.answer), unreliable(judge_by_last_word)
    done = scene.casebook(*scene.run, "--concurrency", 32, "--timeout", 3, code=None, timeout=900)
    ungraded = done.run["ungraded"]
    assert done.code == (3 if ungraded else 0) and ungraded <= len(scene.truth) // 50
    assert set(failed) == FAILURES.keys()
    if ungraded:
        scene.check_unharmed()
        recorded = scene.paid()
        server.answer, server.judge = scene.answer, judge_by_last_word
        done = scene.casebook("resume", "--json", env={"KEY": "second"})
        assert not scene.calls("second").keys() & recorded.keys()
    scene.check_finished(done)
    figures(
        f"Bad server, seed {SEED}: {len(failed)} of {tries.total()} requests failed, for {len(scene.truth)} "
        f"cases. Ungraded before resume: {ungraded}. Wrong verdicts: 0."
    )
