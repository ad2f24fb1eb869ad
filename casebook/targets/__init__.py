"""Whatever answers a prompt: a model, a repair loop, an agent, supplied answers. None can import a case."""
