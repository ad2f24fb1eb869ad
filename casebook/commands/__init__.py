"""What each method of `Workspace` does."""
