"""The real command, which signals itself just before its Nth call to the system within a stage.

FATE is `SIGNAL STAGE N`. With no FATE, it lists on stderr how many such calls each stage made.
"""

import json
import os
import signal
import sys
from collections import Counter

from casebook.cli.main import main

# A stage lasts from the start of its function to that of the next. Before them all comes `start`.
STAGES = {
    "Pipeline.finish": "calls",
    "History.close": "closing",
    "Change.__init__": "workbook",
    "write_casefile": "json",
}
_EFFECTS = {"write", "flush", "fsync", "truncate", "open", "close", "replace", "unlink", "mkdir", "chmod"}
_EFFECTS |= {"flock", "send", "sendmsg", "recv"}


def _watch(fate, counts):
    stage = "start"

    def profile(frame, event, function):
        nonlocal stage
        if event == "call":
            stage = STAGES.get(frame.f_code.co_qualname, stage)
        elif event == "c_call" and function.__name__ in _EFFECTS and _is_system(function):
            counts[stage] += 1
            if fate[1:] == [stage, str(counts[stage])]:
                signal.raise_signal(signal.Signals[fate[0]])

    def start_when_history_is_locked(event, arguments):
        if event == "open" and str(arguments[0]).endswith(".lock") and not counts:
            sys.setprofile(profile)

    sys.addaudithook(start_when_history_is_locked)


def _is_system(function):
    return not isinstance(function.__self__, str | bytes)


if __name__ == "__main__":
    fate, counts = os.environ.get("FATE", "").split(), Counter()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job inherits it ignored
    _watch(fate, counts)
    try:
        main()
    finally:
        if not fate:
            print(json.dumps(counts), file=sys.stderr)
