import shutil

import pytest

from casebook import Workspace
from tests.support.banks import HEADERS, ROWS, answers, case_json, make_bank
from tests.support.workbooks import tab_names


@pytest.fixture
def banks(tmp_path, server):
    (tmp_path / "casebook.toml").write_text("")
    server.answers = answers()
    for folder in ("legal", "医学"):
        (tmp_path / folder).mkdir()
    return make_bank(tmp_path / "legal"), make_bank(tmp_path / "医学", ROWS[:1])


def run(bank, server, **options):
    return Workspace(bank).run(**server.options(), **options).runs[0].run


@pytest.mark.parametrize("no_tab", [False, True])
def test_banks_of_one_name_in_two_folders_have_two_histories(banks, server, tmp_path, no_tab):
    legal, medical = banks
    assert [run(bank, server, no_tab=no_tab) for bank in (legal, medical, legal, medical)] == [1, 1, 2, 2]
    assert Workspace(legal).resume().runs[0].cases == 3
    assert sum(name.startswith("Run") for name in tab_names(legal)) == (0 if no_tab else 2)
    assert (len(case_json(tmp_path)), len(case_json(tmp_path, "bank@医学"))) == (3, 1)
    assert Workspace(legal).verify().ok and Workspace(medical).verify().ok


def test_a_moved_bank_is_known_by_its_tabs(banks, server, tmp_path):
    for bank in banks:
        run(bank, server)
    (tmp_path / "moved").mkdir()
    moved = Workspace(shutil.move(banks[1], tmp_path / "moved"))
    assert moved.report().runs[0].cases == 1


def test_banks_of_one_stem_in_one_folder_share_a_history(banks, server):
    run(banks[0], server)
    csv = banks[0].with_suffix(".csv")
    csv.write_text("\n".join(",".join(row) for row in [HEADERS, *ROWS]))
    assert run(csv, server) == 2
