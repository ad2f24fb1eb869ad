import pytest

from casebook.errors import Fault
from casebook.problems.languages import find_language, load_languages
from casebook.programs.code_extraction import extract_code
from casebook.programs.java_source import read_java
from casebook.sandbox.supervised import SupervisedBox
from tests.support.problems import PLAIN, cell_case, problem_case, write_files

MAIN = "public static void main(String[] args) {}"


@pytest.mark.parametrize(
    ("source", "public", "main"),
    [
        (f"class A {{ {MAIN} }}", None, "A"),
        (f"package a.b;\npublic final class Sum {{ {MAIN} }}", "Sum", "a.b.Sum"),
        (
            f"/* public class X {{ */ class A {{ char c = '{{'; String s = \"}}\"; }} class B {{ {MAIN} }}",
            None,
            "B",
        ),
        (f"public class A {{ Object o = A.class; public static class B {{ {MAIN} }} }}", "A", "A$B"),
        (f"class Draft {{ {MAIN} }} public class A {{ {MAIN} }}", "A", "A"),
    ],
)
def test_java_is_named_by_its_classes(source, public, main):
    found = read_java(source.encode())
    assert (found.public_class, found.main_class) == (public, main)


@pytest.mark.parametrize(
    "reply",
    [
        "```python\n```python\nprint(1)\n```\n```",
        "Here:\n````python\n```python\nprint(1)\n```\n````\nThat is all.",
        "```markdown\n```python\nprint(1)\n```\n```\nDone.",
        "````python\n```\nprint(1)\n```\n````",
        "```python\n```\nprint(1)\n```\n```",
    ],
)
def test_a_doubled_fence_holds_the_program(reply):
    assert extract_code(reply, "python") == extract_code(reply, "pypy") == "print(1)\n"


def test_a_workspaces_own_language_is_left_as_it_is(tmp_path):
    table = (
        '[java]\nsource = "Solution.java"\nrun = ["java", "Solution.java"]\n'
        '[node]\naliases = ["js", "javascript"]\nsource = "a.js"\nrun = ["node", "a.js"]\n'
        '[python]\naliases = ["py", "pypy"]'
    )
    languages = load_languages(write_files(tmp_path, {"sandbox/languages.toml": table}))
    assert (languages["java"].compile, languages["java"].stub) == ((), "")
    found = [find_language(languages, name).name for name in ("js", "javascript", "PyPy", "golang")]
    assert found == ["node", "node", "pypy", "go"]


@pytest.mark.sandbox
def test_a_missing_toolchain_is_a_fault_with_its_install_line(judge, tmp_path):
    write_files(tmp_path, {"sandbox/languages.toml": '[java]\ncompile = ["no-such-javac"]'})
    with pytest.raises(Fault, match="apt install default-jdk-headless"):
        judge(cell_case(("", ""), language="java"), "class A {}")


@pytest.mark.sandbox
def test_a_runtimes_start_is_not_charged(judge, tmp_path):
    burn = '["python3", "-c", "import time\\nheld = b\'1\' * 2**25\\nwhile time.process_time() < 0.3: pass"]'
    write_files(
        tmp_path, {"sandbox/languages.toml": f'[slow]\nsource = "a.x"\nrun = {burn}\nstartup = {burn}'}
    )
    result = judge(cell_case(("", ""), language="slow", time_limit_ms=150, memory_limit_mb=16), "nothing")
    assert result.accepted, result.message


@pytest.mark.sandbox
def test_java_compiles_once_for_each_answer_and_its_checker_once(judge, tmp_path, monkeypatch):
    run, programs = SupervisedBox.run, []
    monkeypatch.setattr(SupervisedBox, "run", lambda box, c: programs.append(c.argv[0]) or run(box, c))
    checker = "package p;\npublic class Check { public static void main(String[] a) { System.exit(42); } }"
    files = PLAIN | {"problem.yaml": "checker: Check.java", "Check.java": checker}
    case = problem_case(tmp_path, files, language="java")
    assert judge(case, f"class A {{ {MAIN} }}").passed == 2
    assert judge(case, "class A {}").verdict == "RE"
    assert programs.count("javac") == 3
