"""The catalogue has every message of the source, in Chinese, with one term for one thing."""

import re

import pytest

from casebook.i18n import translate
from casebook.i18n.catalog import entries
from casebook.i18n.extraction.update import english_of, extract, flaws, load, package_files, translation_of
from casebook.i18n.template import Template

UPDATE = "Run `python -m casebook.i18n update`, and mend what it lists in casebook.po."
# An English term, its Chinese, and the words that are not to be used for it.
GLOSSARY = [
    ("bank", "题库", "用例库|问题库"),
    ("case", "用例", "案例"),
    ("judge", "评委", "裁判|评审"),
    ("score tab", "评分表", "成绩表|得分表"),
    ("expected answer", "参考答案", "期望答案|预期答案"),
    ("answer key", "评分依据", "答案键"),
    ("mark", "人工判定", "人工标记"),
    ("baseline", "对比基准", "基线"),
    ("dashboard", "看板", "仪表盘|仪表板"),
    ("workspace", "工作区", "工作空间"),
    ("sandbox", "沙箱", "沙盒"),
    ("agent", "智能体", "代理人"),
    ("web app", "网页版", "网页应用|本应用里"),
    ("Missed", "未做到", "✓ 命中|✗ 未命中"),
    ("chance", "偶然", "随机波动"),
    ("Tied", "票数相同", "评委持平|意见持平"),
    ("comparable", "无法对比", "不可比"),
    ("Peer score", "互评得分", "互评分"),
]


@pytest.fixture(scope="module")
def written():
    return [message for message in load("zh") if message.id]


def described(messages):
    return {
        (english_of(each), *sorted(file for file, _line in each.locations), *each.auto_comments)
        for each in messages
    }


def test_the_catalogue_is_current_with_the_source(written):
    differing = described(extract(package_files())) ^ described(written)
    assert not differing, f"{UPDATE} These differ from the source: {sorted(differing)}"


def test_every_message_has_a_translation_with_its_placeholders_and_flags(written):
    found = [
        f"{english_of(each)!r}: {flaw}"
        for each in written
        for flaw in flaws(english_of(each), translation_of(each))
    ]
    assert not found, "\n".join([UPDATE, *found])


@pytest.mark.parametrize(
    ("translation", "flaw"),
    [
        ("", "no translation"),
        ("{title} 需要 --judge。", "other placeholders"),
        ("{name} 需要 --judge }。", "brace"),
        ("{name} 需要评委。", "lacks --judge"),
    ],
)
def test_a_flawed_translation_is_caught(translation, flaw):
    (found,) = flaws("{name} needs --judge.", translation)
    assert flaw in found


def test_new_messages_are_found_wherever_they_are_written():
    files = {
        "casebook/new.py": 'def f(path):\n    """No message."""\n    raise CasebookError(f"{path} is bent.")',
        "casebook/web/new.js": 'el("p", _("Bend it"), ngettext("{n} bend", "{n} bends", n));',
    }
    assert [each.id for each in extract(files)] == ["{path} is bent.", "Bend it", ("{n} bend", "{n} bends")]


def test_the_quick_reader_reads_what_babel_does(written):
    read = {entry.english[-1]: entry.translation for entry in entries("zh")}
    assert read == {english_of(each): translation_of(each) for each in written if translation_of(each)}


@pytest.mark.parametrize(("english", "chinese", "others"), GLOSSARY)
def test_one_thing_has_one_term(english, chinese, others):
    assert any(english in each.english[0] and chinese in each.translation for each in entries("zh"))
    strays = [each.translation for each in entries("zh") if re.search(others, each.translation)]
    assert not strays, f'Write {chinese} for "{english}".'


def test_every_sentence_that_is_made_in_english_is_recognized():
    """One message's template must not take another's text for its own."""
    for entry in entries("zh"):
        template = Template(entry.english[-1])
        if any(file.endswith(".py") for file in entry.files) and "".join(template.literals).count(" ") > 3:
            values = {name: str(number) for number, name in enumerate(template.names, 11)}
            expected = Template(entry.translation).filled(values)
            assert translate(template.filled(values), "zh").replace(" ", "") == expected.replace(" ", "")
