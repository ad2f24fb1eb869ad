import unittest

from pantry.cache import Cache
from pantry.decorators import remembered


class WithCache(unittest.TestCase):
    def setUp(self):
        self.now = 0
        self.cache = Cache(size=2, lifetime=10, clock=lambda: self.now)
        self.cache.put("a", 1)
        self.now = 5
        self.cache.put("b", 2)

    def contents(self):
        return [self.cache.get(key) for key in "abc"]


class ChangedTest(WithCache):
    def test_putting_again_keeps_an_entry(self):
        self.cache.put("a", 4)
        self.cache.put("c", 3)
        self.assertEqual(self.contents(), [4, None, 3])

    def test_expired_entries_are_not_counted(self):
        self.now = 10
        self.assertEqual(len(self.cache), 1)

    def test_none_is_remembered(self):
        calls = []
        note = remembered(self.cache)(calls.append)
        note("x")
        note("x")
        self.assertEqual(calls, ["x"])


class UnchangedTest(WithCache):
    def test_an_expired_entry_goes_first_though_it_was_read_last(self):
        self.cache.get("a")
        self.now = 10
        self.cache.put("c", 3)
        self.assertEqual(self.contents(), [None, 2, 3])

    def test_reading_does_not_renew_a_lifetime(self):
        self.cache.get("a")
        self.now = 10
        self.assertEqual(self.cache.get("a", "gone"), "gone")
