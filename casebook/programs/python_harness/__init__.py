"""Python that runs inside a sandbox, so it imports only the standard library and its own siblings."""
