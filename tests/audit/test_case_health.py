from tests.support.banks import edit, make_bank, mark, write_answers

ROWS = [[id, f"Say {id.lower()}.", "literal: yes"] for id in ("EASY", "HARD", "SPLIT", "SHAKY", "SLIPPED")]


def run(casebook, folder, model, *passed, extra=()):
    pairs = [(id, "yes" if id in passed else "no") for id, *_ in ROWS]
    answers = write_answers(folder / "answers.jsonl", [*pairs, *extra])
    return casebook("run", "bank.xlsx", "--answers", answers, "--model", model, "--json").run


def health(casebook):
    found = casebook("check", "bank.xlsx", "--json").json["health"]
    return found["solved"], found["suspect"], found["flaky"]


def test_history_shows_solved_suspect_and_flaky_cases_as_they_are_now(casebook, tmp_path):
    bank = make_bank(tmp_path, ROWS, ["id", "question", "must_include"])
    run(casebook, tmp_path, "a", "EASY", "SPLIT", "SLIPPED")
    assert health(casebook) == ([], [], [])

    run(casebook, tmp_path, "a", "EASY", "SPLIT")
    tab = run(casebook, tmp_path, "b", "EASY", extra=[("SHAKY", "yes")])["tab"]
    assert health(casebook) == (["EASY"], ["HARD"], ["SHAKY"])
    shown = casebook("check", bank).stdout
    assert "From 3 runs of 2 models" in shown and "Suspect (1): HARD" in shown

    mark(bank, tab, "HARD", verdict="Pass")
    casebook("triage", bank)
    edit(bank, "Cases", C2="literal: yes!", B5="Say it again.")
    assert health(casebook) == (["HARD"], [], [])
