"""What people and scripts read: the score tab, the terminal, JSON and HTML."""
