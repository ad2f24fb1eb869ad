"""An assistant's part, played by code."""

import json

from tests.support.judge_requests import parse_request


def verdict_on(messages):
    """A rule is present if the answer has its last word."""
    answer, rules = parse_request(messages)
    words = {name: text.split()[-1] for name, text in rules.items()}
    found = [
        {"id": name, "reason": "by its word", "quote": word * (word in answer), "present": word in answer}
        for name, word in words.items()
    ]
    return json.dumps({"rules": found, "category": "Facts"})
