"""Your own app as what is tested: behind an address, built in a hosted builder, a command or a function."""
