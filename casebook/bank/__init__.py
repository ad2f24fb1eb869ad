"""Rows to cases and back: headers, checks, importers and capture."""
