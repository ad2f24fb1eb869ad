from collections import deque

n, k = map(int, input().split())
levels = list(map(int, input().split()))
highs, lows = deque(), deque()
best = left = 0
for right, level in enumerate(levels):
    while highs and levels[highs[-1]] <= level:
        highs.pop()
    while lows and levels[lows[-1]] >= level:
        lows.pop()
    highs.append(right)
    lows.append(right)
    while levels[highs[0]] - levels[lows[0]] > k:
        left += 1
        if highs[0] < left:
            highs.popleft()
        if lows[0] < left:
            lows.popleft()
    best = max(best, right - left + 1)
print(best)
