"""Other tools' formats as cases.

Each format is a module with `recognises(preview) -> bool` and `read(request) -> Imported` (see `source`).
An importer never runs code from a file, and writes only through `request.staging`.
"""
