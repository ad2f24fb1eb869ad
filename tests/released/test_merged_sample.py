import shutil

from casebook import Workspace
from tests.support.command import REPOSITORY


def test_a_stored_history_that_took_in_runs_opens_whole(tmp_path):
    """Runs 2 and 3 were runs 1 and 2 of another copy, where one answer was marked."""
    shutil.copytree(REPOSITORY / "tests/samples/format-2-merged", tmp_path, dirs_exist_ok=True)
    workspace = Workspace(tmp_path)
    assert workspace.verify().changes == []
    regrade = workspace.report(3).runs[0]
    assert (regrade.regrade_of, regrade.comparison.baseline, regrade.passed) == (2, 2, 3)
    assert [review.run for result in regrade.results for review in result.reviews] == [3]
