"""The ways to reach a hosted model: one file for each protocol, and litellm for the rest."""
