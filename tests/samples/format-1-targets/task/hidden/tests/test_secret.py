import unittest
from calc import add

class Secret(unittest.TestCase):
    def test_sum(self):
        "Adds two numbers."
        self.assertEqual(add(40, 2), 42, "KEY-MARKER")
