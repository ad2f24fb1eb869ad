"""The price table is searched as text, which must give what parsing it would."""

import json
import random
from importlib.util import find_spec
from pathlib import Path

import msgspec

from casebook.models.listings import Listing, listing_of


def test_a_listing_is_the_entry_in_litellms_table():
    path = Path(find_spec("litellm").origin).with_name("model_prices_and_context_window_backup.json")
    table = json.loads(path.read_bytes())
    names = [name for name in table if "/" in name and "responses/" not in name]
    for name in random.Random(0).sample(names, 40):
        assert listing_of(name) == msgspec.convert(table[name], Listing), name


def test_a_field_or_a_part_of_a_name_is_no_model():
    for name in ("mode", "max_tokens", "gpt", "search_context_cost_per_query"):
        assert listing_of(f"openai/{name}") == Listing()
