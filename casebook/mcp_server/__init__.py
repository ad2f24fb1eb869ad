"""`casebook mcp`: tools for an AI assistant, which call only `Workspace`."""
