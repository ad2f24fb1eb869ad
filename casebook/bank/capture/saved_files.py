"""The pictures and files that a saved conversation names, and a screenshot as a conversation of its own."""

import zipfile
from pathlib import Path, PurePosixPath

from casebook.attachments import paths
from casebook.attachments.contents import MOST_BYTES, attachment_of, check_size
from casebook.bank.capture.chat import Chat
from casebook.errors import CasebookError
from casebook.prompts import Media, Message

SCREENSHOT_QUESTION = "Answer the user's question in this screenshot."
_NOT_SAVED = "was not saved with the conversation. Put it in the workspace."


def screenshot_chat(data: bytes, name: str) -> Chat:
    try:
        picture = attachment_of(data, name)
    except CasebookError as error:
        raise CasebookError(f"{name} {error}") from error
    media = Media(name, picture.media_type, data, picture.sha256)
    chat = Chat(name, [Message("user", SCREENSHOT_QUESTION, media=(media,))])
    chat.guesses = [
        "a model will see the whole picture. If it shows the wrong answer or the right one, crop that off "
        "and capture it again. You may type the question itself into the row."
    ]
    return chat


def saved_file(source: Path | bytes, name: str) -> bytes:
    """ChatGPT's export holds each upload under a name that starts with its id."""
    if isinstance(source, bytes):
        raise CasebookError(_NOT_SAVED)
    upload = name.partition("://")[2] if name.startswith(("file-service://", "sediment://")) else None
    if source.is_file() and zipfile.is_zipfile(source):
        return _zipped(source, name, upload)
    folder = source if source.is_dir() else source.parent
    if upload:
        name = next((path.name for path in sorted(folder.iterdir()) if path.name.startswith(upload)), "")
    if not name.startswith("http") and not paths.find(folder, name):
        raise CasebookError(_NOT_SAVED)
    return paths.read(folder, name)


def _zipped(source: Path, name: str, upload: str | None) -> bytes:
    try:
        with zipfile.ZipFile(source) as archive:
            for entry in archive.infolist():
                if entry.filename == name or (
                    upload and PurePosixPath(entry.filename).name.startswith(upload)
                ):
                    check_size(entry.file_size, MOST_BYTES)
                    return archive.read(entry)
    except (zipfile.BadZipFile, RuntimeError, OSError) as error:
        raise CasebookError(f"cannot be unzipped ({error}). Put it in the workspace.") from error
    raise CasebookError(_NOT_SAVED)
