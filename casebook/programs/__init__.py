"""Extract code or apply a patch, run the tests and give a verdict."""
