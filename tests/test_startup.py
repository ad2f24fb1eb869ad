"""What a plain run loads, since each module costs every run time and memory."""

import subprocess
import sys


def test_a_run_loads_no_other_command():
    code = (
        "import sys; from casebook.workspace import commands; commands.run; "
        "print(*(name.rpartition('.')[2] for name in sys.modules if name.startswith('casebook.commands.')))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = set(done.stdout.split())
    assert "run" in loaded and not loaded & {
        "calibrate",
        "check",
        "doctor",
        "export",
        "import_cases",
        "royale",
    }
