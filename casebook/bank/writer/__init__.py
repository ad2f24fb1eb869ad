"""New rows and ids, written into a user's own bank."""
