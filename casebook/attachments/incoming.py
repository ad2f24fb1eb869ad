"""The attachments of cases that are about to be added to a bank."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from msgspec.structs import replace

from casebook.attachments.contents import MOST_IN_A_CASE, attachment_of, from_base64
from casebook.cases.attachment import Attachment, NewAttachment
from casebook.cases.case import Case
from casebook.errors import CasebookError
from casebook.text import excerpt

NO_WORDS = "See the attachment."  # the text of a message that was only a picture
_INLINE = r"(?:data:(?:image/[\w+.-]+|application/pdf);base64,)+[A-Za-z0-9+/]{40,}=*"
_IN_TEXT = re.compile(rf"!\[[^\]\n]*\]\(({_INLINE})\)|({_INLINE})")


def checked(case: Case, read: Callable[[str], bytes], left_out: list[str]) -> Case:
    """The case with the bytes of each attachment that can be sent. `read` finds one that is only named."""
    given = list(case.attachments)
    if ";base64," in case.user_input:
        inline = (from_base64(linked or bare) for linked, bare in _IN_TEXT.findall(case.user_input))
        given += [NewAttachment("", data=data or b"") for data in inline]
        case = replace(case, user_input=_IN_TEXT.sub("", case.user_input).strip())
    if not given:
        return case
    kept: list[Attachment] = []
    for each in given:
        try:
            if len(kept) == MOST_IN_A_CASE:
                raise CasebookError(f"is past the limit of {MOST_IN_A_CASE} for a case.")
            kept.append(_as_shown(each.data if isinstance(each, NewAttachment) else read(each.path), each))
        except CasebookError as error:
            name = excerpt(each.name or each.path)
            left_out.append(
                f"{case.id or excerpt(case.user_input, 40)}: a picture or file was left out, because "
                f"{name or 'it'} {error} Then write its path under attachments."
            )
    return replace(case, user_input=case.user_input.strip() or NO_WORDS, attachments=tuple(kept))


def _as_shown(data: bytes, given: Attachment) -> NewAttachment:
    """A cell holds only a path, so a crop is made now. What was cut away may be the answer."""
    if given.crop or given.rotation:
        from casebook.attachments.pictures import as_sent

        data = as_sent(data, given)[1]
    return attachment_of(data, given.name or PurePosixPath(given.path).name)
