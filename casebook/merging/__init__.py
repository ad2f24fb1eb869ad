"""Taking in the history of another copy of the workspace, without changing a line of either."""
