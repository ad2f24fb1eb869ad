"""The web app: the weekly job in a browser. It calls `Workspace`, and nothing below it."""
