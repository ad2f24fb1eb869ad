"""Excel workbooks, changed at the level of the zip file so that all else in them stays as it is."""
