"""The Python that SWE-bench runs each version of its repositories with."""

import re

# By repository: from each release on, that Python.
_PYTHONS: dict[str, dict[tuple[int, int], str]] = {
    "astropy/astropy": {(0, 0): "3.6", (3, 0): "3.9", (5, 3): "3.10"},
    # SWE-bench runs Django before 3.0 with 3.5, which is older than the test driver can use.
    "django/django": {(0, 0): "3.6", (4, 0): "3.8", (4, 1): "3.9", (5, 0): "3.11"},
    "matplotlib/matplotlib": {(0, 0): "3.6", (3, 0): "3.7", (3, 1): "3.8", (3, 5): "3.11"},
    "pallets/flask": {(0, 0): "3.9", (2, 1): "3.10", (2, 2): "3.11"},
    "pydata/xarray": {(0, 0): "3.10"},
    "pydicom/pydicom": {(0, 0): "3.6", (1, 4): "3.8", (2, 1): "3.9", (2, 3): "3.10", (2, 4): "3.11"},
    "scikit-learn/scikit-learn": {(0, 0): "3.6", (1, 0): "3.9"},
    "sphinx-doc/sphinx": {(0, 0): "3.9", (8, 0): "3.10"},
    **{
        repository: {(0, 0): "3.9"}
        for repository in (
            *("dbt-labs/dbt-core", "marshmallow-code/marshmallow", "mwaskom/seaborn", "psf/requests"),
            *("pvlib/pvlib-python", "pylint-dev/astroid", "pylint-dev/pylint", "pytest-dev/pytest"),
            *("pyvista/pyvista", "sqlfluff/sqlfluff", "sympy/sympy"),
        )
    },
}


def fitting_python(repository: str, version: str) -> str | None:
    pythons = _PYTHONS.get(repository.lower())
    found = re.match(r"v?(\d{1,4})(?:\.(\d{1,4}))?", version.strip())
    if pythons is None or found is None:
        return None
    release = (int(found[1]), int(found[2] or 0))
    return pythons[max(first for first in pythons if first <= release)]
