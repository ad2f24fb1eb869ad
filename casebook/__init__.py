"""Keep a private LLM benchmark in a spreadsheet."""
