from casebook import Workspace
from tests.support.banks import make_bank


def test_a_category_of_the_team_in_the_bank_counts_as_its_bloom_category(tmp_path):
    headers = ["id", "question", "must_include", "failure_category", "metadata: m"]
    bank = make_bank(tmp_path, [["FR", "France?", "literal: Paris", "retrieval Miss", "Lyon"]], headers)
    (tmp_path / "casebook.toml").write_text('[categories]\n"Retrieval miss" = "Relations"\n')
    assert Workspace(bank).run(answers_column="m").runs[0].categories["Relations"] == 1
