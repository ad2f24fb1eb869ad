"""One chat call: routes, retries, cost and the mapping of errors to faults."""
