"""Find the missing work, do it and record it."""
