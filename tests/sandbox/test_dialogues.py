import pytest

from casebook.errors import Fault
from casebook.sandbox.protocol import Command
from tests.sandbox.programs import ROOMY, python, shell


def converse(sandbox, first, second):
    with sandbox.box() as one, sandbox.box() as other:
        return sandbox.converse((one, first), (other, second))


def test_two_programs_take_turns(any_sandbox):
    asker = python("for n in range(300):\n print(n, flush=True)\n assert int(input()) == 2 * n")
    doubler = python("import sys\nfor line in sys.stdin: print(2 * int(line), flush=True)")
    dialogue = converse(any_sandbox, asker, doubler)
    assert (dialogue.first.exit_code, dialogue.second.exit_code) == (0, 0)
    assert dialogue.second.stdout.endswith(b"596\n598\n")


def test_the_side_that_ended_first_is_known(sandbox):
    quitter, listener = shell("exit 43"), shell("cat; exit 1")
    for _ in range(10):
        assert converse(sandbox, listener, quitter).second_ended_first
        assert not converse(sandbox, quitter, listener).second_ended_first


def test_a_deadlock_ends_at_the_shorter_wall_limit(any_sandbox):
    dialogue = converse(any_sandbox, shell("read x", wall_ms=200), shell("read x"))
    assert (dialogue.first.exceeded, dialogue.second.exceeded) == ("wall", None)


def test_closing_output_is_heard_while_the_program_goes_on(sandbox):
    dialogue = converse(sandbox, shell('echo a; exec >&-; read x; test "$x" = 1'), shell("wc -l"))
    assert (dialogue.first.exit_code, dialogue.first.exceeded) == (0, None)


def test_both_sides_may_write_much_before_reading(sandbox):
    talker = python("import sys\nprint('x' * 5_000_000)\nassert len(input()) == 5_000_000")
    dialogue = converse(sandbox, talker, talker)
    assert (dialogue.first.exit_code, dialogue.second.exit_code) == (0, 0)


def test_words_left_unread_do_not_reach_the_next_command(sandbox):
    with sandbox.box() as one, sandbox.box() as other:
        dialogue = sandbox.converse((one, shell("true")), (other, shell("yes | head -c 1000000")))
        assert dialogue.second.exit_code == 0
        assert sandbox.converse((one, shell("cat")), (other, shell("echo new"))).first.stdout == b"new\n"


def test_a_side_that_cannot_start_is_the_fault_reported(any_sandbox):
    missing = Command(["no-such-interactor"], ROOMY)
    for sides in ((shell("cat"), missing), (missing, shell("cat"))):
        with pytest.raises(Fault, match="no-such-interactor"):
            converse(any_sandbox, *sides)
