"""`python -m casebook.i18n update` extracts the messages, merges the catalogue and lists its gaps."""

import sys

from casebook.i18n.catalog import path_of
from casebook.i18n.extraction.update import english_of, flaws, translation_of, update


def main() -> int:
    if sys.argv[1:] != ["update"]:
        print("Usage: python -m casebook.i18n update", file=sys.stderr)
        return 2
    messages = update("zh")
    gaps = [
        f"{english_of(message)!r}: {flaw}"
        for message in messages
        for flaw in flaws(english_of(message), translation_of(message))
    ]
    print(*gaps, f"{path_of('zh')}: {len(messages):,} messages, {len(gaps):,} to mend.", sep="\n")
    return 1 if gaps else 0


if __name__ == "__main__":
    sys.exit(main())
