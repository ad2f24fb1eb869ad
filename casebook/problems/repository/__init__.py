"""Repository tasks as they are stored: a snapshot, an issue and hidden tests."""
