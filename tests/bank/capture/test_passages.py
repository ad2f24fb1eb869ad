"""A model's quotation is found in the document, and the document's own text is what is kept."""

import pytest

from casebook.bank.capture.notes import read_notes
from casebook.bank.capture.parts import parts_of
from casebook.bank.capture.passages import Passages


def found(text, *quoted):
    passages = Passages(text)
    spans = passages.find(quoted)
    return spans and passages.text_of(spans)


@pytest.mark.parametrize(
    ("own", "quoted"),
    [
        ("Refunds take\u00a0 five\ndays.", "refunds take five days"),
        ("The oﬃce ﬁles it.", "The office files it."),
        ("Reim-\nburse\u00adment is monthly.", "Reimbursement is monthly."),
        ("“It’s due” — in May.", '"It\'s due" - in May.'),
        ("**Never** share a `token`.", "Never share a token."),
        ("Cafe\u0301 bills are capped.", "Café bills are capped."),
        ("滤芯每 6 个月更\n换一次，逾期报警。", "滤芯每6个月更换一次,逾期报警"),
        ("部⻔负责⼈审批。", "部门负责人审批。"),
        ("−5 degrees is the limit.", "-5 degrees is the limit."),
        ("| Oslo | 2.5% of pay |", "Oslo 2.5% of pay"),
    ],
)
def test_layout_does_not_hide_a_passage(own, quoted):
    assert found(f"Before it.\n{own}\nAfter it.", quoted) == own


@pytest.mark.parametrize(
    "quoted",
    ["The fee is 25% after", "30 days of notice", "5% after 130 days", "Notice is needed", "fee is", "", "…"],
)
def test_a_changed_or_tiny_quotation_is_not_found(quoted):
    assert not found("The fee is 2.5% after 130 days of notice. Notice is not needed.", quoted)


def test_excerpts_are_kept_apart_and_all_must_be_there():
    text = "Hotels are capped. Taxis are not. Meals are capped too."
    both = "Hotels are capped.\n…\nMeals are capped too."
    assert found(text, "Hotels are capped ... Meals are capped too") == both
    assert found(text, "Meals are capped too", "Hotels are capped") == both
    assert not found(text, "Hotels are capped", "Trains are free")


@pytest.mark.parametrize("line", ["A sentence of some length.\n", "没有换行的一句话。", "x", "| a | b |\n"])
def test_parts_are_short_and_hold_all_the_text(line):
    document = read_notes(line * (30_000 // len(line)), "notes.txt")
    texts = [document.text[part.start : part.end] for part in parts_of(document)]
    assert "".join(texts) == document.text and max(len(text.encode()) for text in texts) <= 4_800


def test_a_part_in_the_middle_of_a_table_knows_its_header():
    parts = parts_of(read_notes("Rates\n| City | Cap |\n" + "| Oslo | 150 |\n" * 450, "rates.md"))
    assert [part.table_header for part in parts] == ["", "| City | Cap |"]
