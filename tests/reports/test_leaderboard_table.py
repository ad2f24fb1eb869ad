from casebook import Workspace


def test_a_leaderboard_has_a_table_row_for_each_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bank.csv").write_text("id,question,must_include,good,bad\nA,Why?,literal: So,So.,No.\n")
    workspace = Workspace("bank.csv")
    for column in ("bad", "good"):
        workspace.run(answers_column=column)
    leaderboard = workspace.leaderboard()
    table = leaderboard.to_dataframe()
    assert table[["board", "rank", "run"]].values.tolist() == [[1, 1, 2], [1, 2, 1]]
    assert table.pass_rate[0] > table.pass_rate[1] == 0
    assert leaderboard.exit_code == 0
