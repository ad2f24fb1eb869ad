import pytest

pytest.register_assert_rewrite("tests.faults.scene")


@pytest.fixture
def scene(tmp_path, server):
    from tests.faults.scene import Scene

    return Scene(tmp_path, server)


@pytest.fixture
def figures(capsys):
    """Prints past pytest's capturing."""

    def show(text):
        with capsys.disabled():
            print(f"\n{text}")

    return show
