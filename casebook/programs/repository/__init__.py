"""Setting repository tasks, and testing the patches that answer them."""
