import sys

print(int(input()) + int(input()) if sys.implementation.name == "pypy" else 0)
