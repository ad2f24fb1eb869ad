"""The language table, which lives a layer down because problems name languages too."""

from casebook.problems.languages import Language, find_language, load_languages

__all__ = ["Language", "find_language", "load_languages"]
