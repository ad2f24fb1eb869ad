"""`check --deep`: grading the answers whose verdict is known."""
