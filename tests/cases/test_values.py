from datetime import date

import pytest

from casebook.cases import values
from casebook.errors import CasebookError


@pytest.mark.parametrize(
    "text", ["80", "80%", "0.8", "0,8", "８０％", "80 %", "80分", "80.0", ".8", "80/100"]
)
def test_a_pass_score_in_any_spelling(text):
    assert values.parse_pass_score(text) == 80


@pytest.mark.parametrize(("text", "score"), [("1", 100), ("1%", 1), ("0", 0), ("0.07", 7), ("66,5", 66.5)])
def test_up_to_one_is_a_fraction_unless_it_says_percent(text, score):
    assert values.parse_pass_score(text) == score


@pytest.mark.parametrize("text", ["high", "101", "-5", "nan", "inf", "1e999", "8_0", "1,000"])
def test_a_pass_score_that_is_none_is_refused(text):
    with pytest.raises(CasebookError):
        values.parse_pass_score(text)


@pytest.mark.parametrize(
    "text", ["2000", "2,000", "2.000", "2 000", "2000.0", "2,000.00", "2 s", "2000ms", "2秒"]
)
def test_a_time_limit_in_any_spelling(text):
    assert values.parse_time_limit(text) == 2000


@pytest.mark.parametrize("text", ["0", "2.5", "fast", "-1", "2 h"])
def test_a_time_limit_is_a_whole_number_above_zero(text):
    with pytest.raises(CasebookError, match="milliseconds"):
        values.parse_time_limit(text)


def test_memory_and_tolerance():
    assert [values.parse_memory_limit(text) for text in ("256", "256 MB", "0.25GB")] == [256] * 3
    assert [values.parse_tolerance(text) for text in ("0,001", "1E-03", "1,00E-03")] == [0.001] * 3


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-25", "2024/3/25", "2024.03.25", "20240325", "2024年3月25日", "２０２４－０３－２５"),
        *("25/03/2024", "3/25/2024", "25.03.2024", "3/25/24", "25-Mar-24", "25th of March 2024"),
        *(
            "March 25, 2024 3:00 PM (GMT+8)",
            "Monday, March 25, 2024",
            "2024-03-25T09:30:00Z",
            "2024/03/25 10:00",
        ),
    ],
)
def test_a_date_in_any_spelling(text):
    assert values.parse_date(text) == date(2024, 3, 25)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/04/2024", "2024-03-04 or 2024-04-03"),
        ("03/04/05", "unclear"),
        ("45376", "lost its format"),
        ("2024-02-30", "year-month-day"),
        ("March 2024", "year-month-day"),
        ("soon", "year-month-day"),
    ],
)
def test_an_unclear_date_is_never_guessed(text, cause):
    with pytest.raises(CasebookError, match=cause):
        values.parse_date(text)


def test_other_dates_in_the_column_show_their_order():
    assert values.day_comes_first(["03/04/2024", "25/04/2024"]) is True
    assert values.day_comes_first(["03/04/2024", "04/25/2024"]) is False
    assert values.day_comes_first(["25/04/2024", "04/25/2024"]) is None


def test_yes_and_no():
    assert all(map(values.parse_switch, ["Yes", "TRUE", "1", "1.0", "是", "✔️", "Ｙ"]))
    assert not any(map(values.parse_switch, ["no", "FALSE", "0", "否", "off"]))
    with pytest.raises(CasebookError, match="yes or no"):
        values.parse_switch("maybe")


@pytest.mark.parametrize("text", ["a, b c", "a；b c", "a\nb c\na", '["a", "b c"]', "['a', 'b c']"])
def test_tags(text):
    assert values.parse_tags(text) == ("a", "b c")
