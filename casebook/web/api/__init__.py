"""The requests that the page makes, in a module for each screen."""
