"""Saved conversations as cases."""
