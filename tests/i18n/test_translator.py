"""Choosing the language, and translating finished messages without touching what they quote."""

from typing import get_args

import pytest

from casebook.i18n import language_in, translate, translate_reason, translate_rule
from casebook.programs.explanations import explain
from casebook.programs.result import ProgramResult, Verdict


@pytest.mark.parametrize(
    ("asked", "written", "locale", "chosen"),
    [
        ("", "", "en_GB.UTF-8", "en"),
        ("", "", "zh_CN.UTF-8", "zh"),
        ("", 'language = "en"', "zh_CN.UTF-8", "en"),
        ("", 'language = "zh"', "C", "zh"),
        ("en", 'language = "zh"', "zh_CN.UTF-8", "en"),
        ("zh_CN", "", "C", "zh"),
        ("fr", 'language = "zh"\nbroken = [', "C", "zh"),
    ],
)
def test_the_variable_beats_the_settings_which_beat_the_locale(
    tmp_path, monkeypatch, asked, written, locale, chosen
):
    (tmp_path / "casebook.toml").write_text(written)
    for name, value in {"CASEBOOK_LANG": asked, "LC_ALL": locale, "LANGUAGE": ""}.items():
        monkeypatch.setenv(name, value)
    assert language_in(tmp_path / "deeper") == chosen


def test_a_message_inside_another_is_translated_and_a_servers_words_are_not():
    english = "1 ungraded: openai/j gave no answer in 3 tries: HTTP 500 (No such file or directory). (C-1)"
    chinese = "1 个未评分：openai/j 试了 3 次都没有回答：HTTP 500（No such file or directory）。（C-1）"
    assert translate(english, "zh") == chinese
    assert translate(english, "en") == english


@pytest.mark.parametrize(
    "reason",
    [
        "It needs a refund",
        "The answer needs Paris.",
        "Permission denied",
        "No failures.",
        "Pass rate",
        "The reply has no greeting, and the tone is wrong.",
        "It names Lyon and Paris",
        "Says 3 cases",
        "Missing the price (in euros).",
        "Wrong answer",
        "Accepted.",
        "Too slow (three days)",
        "Tone: too slow",
        "客户说\nWrong answer",
    ],
)
def test_a_judges_or_a_colleagues_reason_stays_as_written(reason):
    assert translate_reason(reason, "zh") == reason


def test_a_graders_reason_is_translated_line_by_line():
    reason = "回答中没有符合要求的代码（NO_CODE）。\nIt needs a ```python block."
    assert translate_reason(reason, "zh").endswith("\n需要一个 ```python 代码块。")


def test_only_casebooks_words_in_a_rule_are_translated():
    rule = "turn 2: Agrees with the expected answer: No failures."
    assert translate_rule(rule, "zh") == "第 2 轮：与参考答案一致：No failures."
    assert translate_rule("turn 2: 表示歉意", "zh") == "第 2 轮：表示歉意"
    assert translate_rule("Chooses the right option, and no other: B", "zh") == "选出正确选项，且不多选：B"
    assert translate_rule("Permission denied", "zh") == "Permission denied"


@pytest.mark.parametrize("rule", ['Says "Agrees with the expected answer: yes"', "turn 2: Says sorry"])
def test_a_rule_that_only_quotes_casebooks_words_stays_as_written(rule):
    assert translate_rule(rule, "zh") == rule


@pytest.mark.parametrize("verdict", [each for each in get_args(Verdict) if each != "AC"])
def test_each_way_that_a_program_fails_is_translated(verdict):
    result = ProgramResult(verdict=verdict, passed=1, total=2)
    assert translate_reason(explain(result), "zh") == explain(result, "zh")
