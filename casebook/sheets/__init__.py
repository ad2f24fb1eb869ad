"""Cells in, a tab out: Excel, CSV and Google Sheets. Knows nothing of cases."""
