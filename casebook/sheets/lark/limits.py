"""What Lark's documents allow."""

CELL_UNITS = 40_000  # the hard limit is higher, but Lark adds characters of its own
ROWS_A_REQUEST, COLUMNS_A_REQUEST = 5000, 100
BORDERS_A_REQUEST = 30_000
TABS = 300
CHOICES, CHOICE_UNITS = 500, 100
REQUEST_BYTES = 2_000_000  # no limit is published, so this one is cautious
