"""Problem folders and zips: statement, limits, tests and checkers."""
