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


def verdict_on_text(text):
    return verdict_on([{"content": text}])


def pasted(pairs):
    return "\n\n".join(f"[{name}]\n{reply}\n[END]" for name, reply in pairs)


def capital(question, wrong=()):
    known = {"France": "It is Paris.", "Italy": "It is Rome.", "Peru": "It is Lima."}
    return next((city for land, city in known.items() if land in question and land not in wrong), "No idea.")


def replies_to(step, wrong=()):
    """To a step of `Workspace.relay`, as pairs of an id and a reply."""
    if step.stage == "questions":
        return [(item.id, capital(item.text, wrong)) for item in step.items]
    return [(item.id, verdict_on_text(item.text)) for item in step.items]
