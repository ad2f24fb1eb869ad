"""The pictures and files that go with a question: checking, storing and sending them."""
