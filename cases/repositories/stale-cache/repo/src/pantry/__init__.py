"""A small cache whose entries expire."""
