import unittest

from bills.receipt import receipt
from bills.split import split


class SplitTest(unittest.TestCase):
    def test_shares_follow_the_weights(self):
        self.assertEqual(split(900, [2, 1, 0]), [600, 300, 0])

    def test_weights_must_be_usable(self):
        for weights in ([], [0, 0], [2, -1]):
            with self.assertRaises(ValueError):
                split(100, weights)

    def test_no_cent_goes_missing(self):
        self.assertEqual(split(10000, [1, 1, 1]), [3334, 3333, 3333])


class ReceiptTest(unittest.TestCase):
    def test_each_person_gets_a_line(self):
        self.assertEqual(receipt(1010, {"host": 1, "guest": 1}), "host: 5.05\nguest: 5.05")
