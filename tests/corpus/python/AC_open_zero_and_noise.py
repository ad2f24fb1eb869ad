import sys

if __name__ == "__main__":
    print("MemoryError", file=sys.stderr)
    print(sum(map(int, open(0))))
    exit()
