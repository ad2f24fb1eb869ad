"""A result in words that someone who doesn't program can act on."""

from casebook.programs.result import ProgramResult, Verdict

_WORDS: dict[Verdict, tuple[str, str]] = {
    "AC": ("Accepted", "通过"),
    "WA": ("Wrong answer", "答案错误"),
    "TLE": ("Too slow", "运行超时"),
    "MLE": ("Used too much memory", "内存超限"),
    "RE": ("The program crashed", "程序运行出错"),
    "CE": ("The code does not compile", "代码无法编译"),
    "OLE": ("Printed too much", "输出超限"),
    "NO_CODE": ("The answer holds no code in the form that was asked for", "回答中没有符合要求的代码"),
    "PASS": ("The change works", "修改通过"),
    "FAIL": ("The change does not work", "修改未通过"),
}


def explain(result: ProgramResult, chinese: bool = False) -> str:
    """The verdict, the first failing test and the count on one line, then what went wrong."""
    headline = _in_chinese(result) if chinese else _in_english(result)
    return f"{headline}\n{result.message}" if result.message and not result.accepted else headline


def _ran(result: ProgramResult) -> bool:
    return result.total > 0 and result.verdict not in ("CE", "NO_CODE")


def _in_english(result: ProgramResult) -> str:
    words = f"{_WORDS[result.verdict][0]} ({result.verdict})"
    if result.first_failure:
        words += f" on test {result.first_failure}"
    if _ran(result):
        words += f". Passed {result.passed} of {result.total} {'test' if result.total == 1 else 'tests'}"
    words += f"; {result.skipped} not run." if result.skipped else "."
    return words if result.score is None else f"{words} Scored {result.score:.4g} of 100."


def _in_chinese(result: ProgramResult) -> str:
    words = f"{_WORDS[result.verdict][1]}（{result.verdict}）"
    if result.first_failure:
        words += f"，首个未通过的测试：{result.first_failure}"
    if _ran(result):
        words += f"。共 {result.total} 个测试，通过 {result.passed} 个"
    words += f"，{result.skipped} 个未运行。" if result.skipped else "。"
    return words if result.score is None else f"{words}得分 {result.score:.4g}（满分 100）。"
