"""A case and its key, their hashes, and their JSON form."""
