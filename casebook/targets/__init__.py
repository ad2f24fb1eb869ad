"""Prompt to answer: one call, the repair loop and agents. Never sees a case, so never sees a key."""
