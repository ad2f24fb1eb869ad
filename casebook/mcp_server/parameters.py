"""The parameters that several tools share. None names a file, an address, a key or a command."""

from typing import Annotated, Any

from pydantic import Field

Run = Annotated[int | None, Field(description="A run's number. Default: the latest.")]
Cases = Annotated[list[str] | None, Field(description="Only the cases of these ids.")]
Domains = Annotated[list[str] | None, Field(description="Only cases of these domains.")]
Tags = Annotated[list[str] | None, Field(description="Only cases with one of these tags.")]
Suite = Annotated[str | None, Field(description="A suite that check lists.")]
Count = Annotated[int | None, Field(ge=1)]
PromptVersion = Annotated[str | None, Field(description="A prompt version that check lists.")]
Details = Annotated[
    bool,
    Field(
        description="Also give what quotes the key. It is refused while questions are open, and a self-test "
        "that follows says that you had seen the key. Leave it false unless the user asks."
    ),
]


def given(**options: object) -> dict[str, Any]:
    """Models often fill an optional parameter with an empty value."""
    return {name: value for name, value in options.items() if value not in (None, "", [])}
