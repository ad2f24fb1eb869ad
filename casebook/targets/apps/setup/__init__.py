"""From a pasted request and one reply to an app's table."""
