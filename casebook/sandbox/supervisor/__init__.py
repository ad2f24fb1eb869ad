"""The supervisor, which runs inside each box on whatever Python 3.8 or later is there.

It uses only quick parts of the standard library, and no other part of casebook.
"""
