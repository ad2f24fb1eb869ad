"""The version that is written into every run."""

__version__ = "0.1.0"
