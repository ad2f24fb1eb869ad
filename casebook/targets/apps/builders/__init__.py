"""The protocols of hosted builders, one a module."""
