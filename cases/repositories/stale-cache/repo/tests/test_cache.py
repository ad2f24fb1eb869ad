import unittest

from pantry.cache import Cache
from pantry.decorators import remembered


class CacheTest(unittest.TestCase):
    def setUp(self):
        self.now = 0
        self.cache = Cache(size=2, lifetime=10, clock=lambda: self.now)

    def test_an_entry_expires(self):
        self.cache.put("a", 1)
        self.assertEqual(self.cache.get("a"), 1)
        self.now = 10
        self.assertIsNone(self.cache.get("a"))

    def test_reading_keeps_an_entry(self):
        self.cache.put("a", 1)
        self.cache.put("b", 2)
        self.cache.get("a")
        self.cache.put("c", 3)
        self.assertEqual([self.cache.get(key) for key in "abc"], [1, None, 3])

    def test_a_result_is_remembered(self):
        fresh = remembered(self.cache)(object)
        self.assertIs(fresh(), fresh())
