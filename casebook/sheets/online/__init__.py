"""What Google Sheets and Lark have in common."""
