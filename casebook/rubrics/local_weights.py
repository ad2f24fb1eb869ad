"""The local judge's weights, as written by `benchmarks/judge_local.py --fit`."""

WEIGHTS = {
    "act": 0.866,
    "act_entailed": 1.578,
    "act_words": -1.124,
    "contradicted": -2.060,
    "name": 0.393,
    "name_entailed": 1.650,
    "name_words": 0.677,
    "negation_differs": -1.209,
    "new_words": -0.610,
    "number_missing": -0.182,
    "similarity": 2.825,
    "statement": 1.632,
    "statement_entailed": 1.961,
    "statement_words": -1.498,
}
