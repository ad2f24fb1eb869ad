"""Messages of the operating system, of servers and of parsers, which casebook's own messages quote."""

from casebook.i18n.translator import translatable

SYSTEM = (
    translatable("No such file or directory"),
    translatable("Permission denied"),
    translatable("Operation not permitted"),
    translatable("Is a directory"),
    translatable("Not a directory"),
    translatable("File exists"),
    translatable("File name too long"),
    translatable("File too large"),
    translatable("No space left on device"),
    translatable("Disk quota exceeded"),
    translatable("Read-only file system"),
    translatable("Input/output error"),
    translatable("Broken pipe"),
    translatable("Too many open files"),
)
HTTP = translatable("HTTP {status:d}")
JSON = (
    translatable("Expecting value"),
    translatable("Expecting ',' delimiter"),
    translatable("Expecting ':' delimiter"),
    translatable("Expecting property name enclosed in double quotes"),
    translatable("Unterminated string starting at"),
    translatable("Extra data"),
)
TOML = (
    translatable("{problem} (at line {line:d}, column {column:d})"),
    translatable("{problem} (at end of document)"),
    translatable("Invalid value"),
    translatable("Invalid statement"),
    translatable("Unclosed array"),
    translatable("Unterminated string"),
    translatable("Cannot overwrite a value"),
    translatable("Expected '=' after a key in a key/value pair"),
    translatable("Expected ']' at the end of a table declaration"),
    translatable("Expected newline or end of document after a statement"),
)
