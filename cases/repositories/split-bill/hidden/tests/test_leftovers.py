import unittest

from bills.split import split


class LeftoverTest(unittest.TestCase):
    def test_the_largest_losses_get_the_cents(self):
        self.assertEqual(split(10, [1, 2, 3, 0, 1]), [2, 3, 4, 0, 1])
        self.assertEqual(split(100, [1, 2, 4]), [14, 29, 57])

    def test_a_tie_goes_to_the_earlier_person(self):
        self.assertEqual(split(5, [0, 1, 1, 1]), [0, 2, 2, 1])

    def test_a_refund_undoes_the_bill(self):
        self.assertEqual(split(-10000, [1, 1, 1]), [-3334, -3333, -3333])

    def test_shares_always_add_up(self):
        for total in (*range(-30, 31), 10**18 + 1):
            for weights in ([1, 1, 1], [3, 5, 7, 11], [0, 1, 1]):
                self.assertEqual(sum(split(total, weights)), total)
