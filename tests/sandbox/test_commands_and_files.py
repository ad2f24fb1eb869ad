"""What every sandbox does, whether or not it confines."""

import signal

import pytest

from casebook.errors import Fault
from casebook.sandbox.backends import open_sandbox
from casebook.sandbox.protocol import BoxSpec, Command
from tests.sandbox.programs import ROOMY, python, run, shell


def test_a_command_gives_its_output_errors_and_exit_code(any_sandbox):
    ran = run(any_sandbox, shell("echo out; echo err >&2; exit 3"))
    assert (ran.stdout, ran.stderr, ran.exit_code, ran.exceeded) == (b"out\n", b"err\n", 3, None)


def test_a_signal_is_told_from_an_exit_code(any_sandbox):
    assert run(any_sandbox, shell("kill -SEGV $$")).exit_code == -signal.SIGSEGV
    assert run(any_sandbox, shell("exit 139")).exit_code == 139


def test_large_binary_input_comes_back_whole_and_is_not_left_for_the_next_command(any_sandbox):
    data = bytes(range(256)) * 20_000
    with any_sandbox.box() as box:
        assert box.run(Command(["cat"], ROOMY, data)).stdout == data
        assert box.run(Command(["cat"], ROOMY, b"x")).stdout == b"x"
        assert box.run(Command(["true"], ROOMY, data)).exit_code == 0


def test_input_is_a_file_as_on_a_contest_judge(any_sandbox):
    source = "import os; print(os.read(0, os.fstat(0).st_size))"
    assert run(any_sandbox, python(source, stdin=b"abc")).stdout == b"b'abc'\n"


def test_arguments_and_variables_stay_text(any_sandbox):
    awkward = "$(echo no) `x` * 'a\" \n 中文"
    script = 'printf "%s|%s|%s" "$1" "$2" "$GIVEN"'
    ran = run(any_sandbox, Command(["sh", "-c", script, "sh", awkward, ""], ROOMY, env={"GIVEN": awkward}))
    assert ran.stdout.decode() == f"{awkward}||{awkward}"


@pytest.mark.parametrize("argv", [["no-such-compiler"], ["echo", "a\0b"]])
def test_a_command_that_cannot_start_is_a_fault_and_the_box_goes_on(any_sandbox, argv):
    with any_sandbox.box() as box:
        with pytest.raises(Fault):
            box.run(Command(argv, ROOMY))
        assert box.run(shell("echo on")).stdout == b"on\n"


def test_nested_and_executable_files_are_written_and_read(any_sandbox):
    with any_sandbox.box() as box:
        box.write({"a/b/数据 1.txt": b"\xff\0", "empty": b""})
        box.write({"bin/tool": b"#!/bin/sh\ncat a/b/* > made"}, executable=True)
        assert box.run(Command(["bin/tool"], ROOMY)).exit_code == 0
        assert [box.read(path) for path in ("made", "empty", "a", "absent", "made/x")] == [
            *(b"\xff\0", b""),
            *(None, None, None),
        ]


def test_writing_replaces_whatever_is_in_the_way(any_sandbox):
    with any_sandbox.box() as box:
        box.run(
            shell(
                'mkdir -p folder/x; touch file; echo kept > "$HOME/x"; ln -s "$HOME" link; chmod 0 folder .'
            )
        )
        files = {"folder": b"1", "file/inner": b"2", "link/x": b"3"}
        box.write(files)
        assert {path: box.read(path) for path in files} == files
        assert box.run(shell('cat "$HOME/x"')).stdout == b"kept\n"


def test_reading_follows_no_link_and_opens_no_pipe(any_sandbox):
    with any_sandbox.box() as box:
        box.run(shell('echo x > "$HOME/x"; ln -s "$HOME/x" file; ln -s "$HOME" folder; mkfifo pipe'))
        for path in ("file", "folder/x", "pipe", "../tmp/x", "/etc/passwd"):
            assert box.read(path) is None


@pytest.mark.parametrize("path", ["../out", "/tmp/out", "a/../../out", "", "a\0"])
def test_nothing_is_written_outside_the_work_folder(any_sandbox, path):
    with any_sandbox.box() as box, pytest.raises(Fault, match="not inside"):
        box.write({path: b""})


def test_a_scratch_command_leaves_no_trace(any_sandbox):
    listing = shell('find . "$HOME" -mindepth 1 -printf "%p %m %l\\n" | sort; cat same d/gone')
    with any_sandbox.box() as box:
        box.write({"same": b"aaaa", "d/gone": b"b", "mode": b""})
        box.run(shell("ln -s same link"))
        before = box.run(listing).stdout
        script = "printf zzzz > same; rm -r d link; ln -s . d; chmod 0 mode;"
        script += 'mkdir n; touch n/x "$HOME/y"; chmod 0 n'
        assert box.run(shell(script, scratch=True)).exit_code == 0
        assert box.run(listing).stdout == before


def test_boxes_share_nothing_at_once_or_in_turn(any_sandbox):
    listing = shell('find . "$HOME" -mindepth 1')
    with any_sandbox.box() as one, any_sandbox.box() as other:
        one.run(shell('touch a "$HOME/b"'))
        assert other.run(listing).stdout == b""
    assert run(any_sandbox, listing).stdout == b""


def test_output_is_cut_at_its_limit(any_sandbox):
    for script in ("yes", "yes >&2"):
        ran = run(any_sandbox, shell(script, output_bytes=100_000))
        assert (ran.exceeded, len(ran.stdout + ran.stderr)) == ("output", 100_000)
    assert run(any_sandbox, shell("printf abc", output_bytes=3)).exceeded is None


def test_sleep_ends_at_the_wall_limit_with_its_output_kept(any_sandbox):
    ran = run(any_sandbox, shell("echo so far; exec sleep 600", wall_ms=500))
    assert (ran.exceeded, ran.stdout) == ("wall", b"so far\n")


def test_a_box_with_an_image_is_never_run_unconfined_in_its_place(tmp_path):
    with pytest.raises(Fault, match="needs Docker"):
        run(open_sandbox("none", root=tmp_path), shell("true"), BoxSpec(image="some-image"))
