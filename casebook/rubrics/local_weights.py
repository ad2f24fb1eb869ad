"""The local judge's weights, as written by `benchmarks/judge_local.py --fit`."""

WEIGHTS = {
    "act": 0.956,
    "act_entailed": 1.644,
    "act_words": -1.309,
    "contradicted": -1.459,
    "name": -1.225,
    "name_entailed": 1.407,
    "name_words": 0.656,
    "negation_differs": -1.044,
    "new_words": 0.735,
    "number_missing": -1.138,
    "similarity": 2.429,
    "statement": -0.607,
    "statement_entailed": 1.965,
    "statement_words": -0.189,
}
