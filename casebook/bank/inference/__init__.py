"""What the columns are for whose headers alone do not say: by their words, their cells and one another.

Sending a column by mistake can leak a key, and leaving one out blames the model for what it never saw.
So a column gets a use where nothing speaks against it, and is otherwise a `Doubt`.
"""

from casebook.bank.inference import doubts, keys, labels, options, question, sent
from casebook.bank.inference.open_columns import OpenColumns

__all__ = ["OpenColumns", "settle"]


def settle(columns: OpenColumns) -> None:
    """Each step sees only the columns that those before it have left."""
    meanings = columns.meanings
    question.find_question(columns)
    sent.take_spelled(columns, has_tools_tab=meanings.has_tools_tab)
    sent.take_variables(columns, meanings.prompts)
    keys.find_expected(columns)
    options.take_options(columns)
    keys.take_rules(columns)
    keys.take_descriptions(columns)
    keys.take_labels(columns)
    sent.take_surroundings(columns)
    labels.take_id(columns, meanings.ids)
    labels.take_groupings(columns)
    keys.take_fallbacks(columns)
    doubts.doubt_the_rest(columns)
