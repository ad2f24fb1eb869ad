"""Cells in, a tab out: Excel, CSV, Google Sheets and Lark. Knows nothing of cases."""
