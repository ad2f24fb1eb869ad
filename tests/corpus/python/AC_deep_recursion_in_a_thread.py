import sys
import threading


def depth(n):
    return n and 1 + depth(n - 1)


def main():
    print(depth(20000) - 20000 + int(input()) + int(input()))


sys.setrecursionlimit(10**6)
threading.stack_size(1 << 27)
threading.Thread(target=main).start()
