"""From options to a plan: the cases, the targets and the judges. Every refusal comes before any call."""
