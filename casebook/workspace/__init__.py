"""The public Python API, one method per command."""
