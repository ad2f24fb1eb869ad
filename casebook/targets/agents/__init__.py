"""Agents: a loop of tools in a sandbox, built in or external."""
