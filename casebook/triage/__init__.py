"""Colleagues' marks, read back from score tabs."""
