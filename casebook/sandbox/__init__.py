"""Run a command under limits, in bubblewrap or Docker."""
