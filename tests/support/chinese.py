"""Finding English in what should be Chinese."""

import re

_NOT_PROSE = re.compile(
    r"`[^`]*`|casebook( \w+)?|--[-\w]+( [a-z][-\w/.]*)?|openai/\S+|Run \d+ \S+ v\d|Cohen's kappa|pull request"
    r"|Bad case"
)


def english_in(text, *kept):
    """The lines with two English words in a row, outside commands and the texts that are to be `kept`."""
    for each in kept:
        text = text.replace(each, "…")
    lines = _NOT_PROSE.sub("…", re.sub(r"\[casebook .*", "", text)).splitlines()
    return [line for line in lines if re.search(r"\b[A-Za-z]{2,}[,.:]? [a-z]{2,}\b(?![-_./])", line)]
