"""Checks of a bank that take runs or history."""
