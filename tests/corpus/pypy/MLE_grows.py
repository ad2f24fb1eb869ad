kept = []
while True:
    kept.append([1] * 100_000)
