"""Lark (Feishu) Sheets and Base."""
