"""Judge an answer rule by rule, check the quotes and add up the weights."""
