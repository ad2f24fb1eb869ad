import json

from casebook.problems.time_limits import FOLDER, stored_limit_ms
from tests.support.problems import write_files

NEW, SAME, OTHER, DAMAGED = (digit * 16 for digit in "0123")


def limits(copy, name, by_hash):
    files = {f"{FOLDER}/{name}.{key}.json": json.dumps({"time_limit_ms": ms}) for key, ms in by_hash.items()}
    write_files(copy.folder, files)


def test_limits_that_we_lack_are_taken_in_and_ours_stay(ours, theirs):
    limits(ours, "z", {SAME: 1000, OTHER: 2000})
    limits(theirs, "a", {NEW: 4000, SAME: 1000, OTHER: 3000, DAMAGED: "soon"})
    ours.warnings.clear()
    ours.merge(theirs)
    found = [stored_limit_ms(ours.folder, key) for key in (NEW, SAME, OTHER, DAMAGED)]
    assert found == [4000, 1000, 2000, None]
    taken, differing, damaged = ours.warnings
    assert "4000 ms was taken in" in taken
    assert "3000 ms" in differing and "yours is 2000 ms" in differing
    assert "was not taken in" in damaged
    ours.merge(theirs)
    assert len(list((ours.folder / FOLDER).iterdir())) == 3


def test_a_workspace_with_no_limits_yet_gets_them(ours, theirs):
    limits(theirs, "a", {NEW: 4000})
    ours.merge(theirs)
    assert stored_limit_ms(ours.folder, NEW) == 4000
