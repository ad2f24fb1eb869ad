import unittest
from calc import add

class Shown(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(1, 0), 1)

    def test_one(self):
        self.assertEqual(add(1, 1), 2)
