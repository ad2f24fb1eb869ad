"""Parse, call one method, print and set the exit code."""
