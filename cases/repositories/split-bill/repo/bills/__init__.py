"""Sharing a bill. All amounts are whole cents."""
