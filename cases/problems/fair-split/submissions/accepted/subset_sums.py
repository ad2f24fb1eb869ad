n = int(input())
weights = list(map(int, input().split()))
# Bit s of reachable[i] says whether some of the first i parcels weigh s together.
reachable = [1]
for weight in weights:
    reachable.append(reachable[-1] | reachable[-1] << weight)
load = max(s for s in range(sum(weights) // 2 + 1) if reachable[-1] >> s & 1)
vans = ["B"] * n
for i in reversed(range(n)):
    if not reachable[i] >> load & 1:
        vans[i] = "A"
        load -= weights[i]
print("".join(vans))
