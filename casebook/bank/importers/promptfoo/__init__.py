"""promptfoo tests, from CSV, YAML or JSON. Nothing in them is ever run."""
