import sys

numbers = list(map(int, sys.stdin.read().split()))
periods = []
for start, end in sorted(zip(numbers[1::2], numbers[2::2])):
    if periods and start <= periods[-1][1]:
        periods[-1][1] = max(periods[-1][1], end)
    else:
        periods.append([start, end])
print(len(periods))
for start, end in periods:
    print(start, end)
