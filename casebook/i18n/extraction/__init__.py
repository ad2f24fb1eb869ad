"""Finding the messages in the source, for whoever keeps the catalogue. No command imports this."""
