# Right, but it walks the stretch again from every start.
n, k = map(int, input().split())
levels = list(map(int, input().split()))
best = 0
for start in range(n):
    high = low = levels[start]
    for end in range(start, n):
        high, low = max(high, levels[end]), min(low, levels[end])
        if high - low > k:
            break
        best = max(best, end - start + 1)
print(best)
