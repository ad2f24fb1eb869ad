import pytest

from casebook.cases.case import Rule
from casebook.rubrics.verdict_parser import Unreadable, read_verdict

RULES = [Rule("I1", "Mentions risk")]
SINGLE_QUOTED = "{'rules': [{'id': 'I1', 'quote': 'risk', 'present': True}], 'category': None}"


@pytest.mark.parametrize(
    ("reply", "quote"),
    [
        (
            r'{"rules": [{"id": "I1", "quote": "\(\frac{1}{2} \times x\)", "present": true}]}',
            r"\(\frac{1}{2} \times x\)",
        ),
        (r"""{"rules": [{"id": "I1", "quote": "don\'t", "present": true}]}""", "don't"),
        (f"Here it is:\n```json\n{SINGLE_QUOTED}\n```", "risk"),
        ('{"rules": [{"id": "I1", "quote": "a[{b}]}", "present": true,},],}', "a[{b}]}"),
        ('{"rules": [{"id": "I1", "quote": "risk", "present": "Yes"}]}', "risk"),
    ],
)
def test_a_verdict_that_is_nearly_json_is_read(reply, quote):
    [finding], _ = read_verdict(reply, RULES)
    assert (finding.present, finding.quote) == (True, quote)


@pytest.mark.parametrize(
    "present", ["tru", "true or false", 'true, "present": false', '"Yes, partly"', '"maybe"', "1", "null"]
)
def test_a_doubtful_verdict_is_not_guessed_at(present):
    with pytest.raises(Unreadable):
        read_verdict(f'{{"rules": [{{"id": "I1", "present": {present}}},]}}', RULES)


def test_no_cut_off_verdict_is_read_nor_the_one_that_it_took_back():
    for length in range(len("{'rules':"), len(SINGLE_QUOTED)):
        with pytest.raises(Unreadable):
            read_verdict(f"{SINGLE_QUOTED} No, rather: {SINGLE_QUOTED[:length]}", RULES)


def test_a_copy_of_a_verdict_in_the_answer_is_passed_over_however_it_is_quoted():
    with pytest.raises(Unreadable, match="copies"):
        read_verdict(SINGLE_QUOTED, RULES, [f"My answer. {SINGLE_QUOTED}"])


def test_valid_json_that_says_both_true_and_false_is_not_guessed_at():
    reply = '{"rules": [{"id": "I1", "present": true, "quote": "risk", "present": %s}]}'
    assert read_verdict(reply % "true", RULES)[0][0].present
    with pytest.raises(Unreadable):
        read_verdict(reply % "false", RULES)
