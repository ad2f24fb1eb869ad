# Compares each reading with the one before, so a slow drift counts as calm.
n, k = map(int, input().split())
levels = list(map(int, input().split()))
best = length = 1
for before, level in zip(levels, levels[1:]):
    length = length + 1 if abs(level - before) <= k else 1
    best = max(best, length)
print(best)
