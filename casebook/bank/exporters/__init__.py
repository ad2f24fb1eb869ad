"""Cases in other tools' formats. Each writer returns what it could not carry over."""
