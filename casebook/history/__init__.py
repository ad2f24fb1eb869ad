"""Records, and the append-only journals that hold them."""
