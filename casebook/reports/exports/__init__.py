"""A run's programs and patches, in the forms that other benchmarks' tools read."""
