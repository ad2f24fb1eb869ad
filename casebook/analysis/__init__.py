"""Records to figures: rates, flips, rankings and agreement. No input or output."""
