# Gives each parcel, heaviest first, to the lighter van. That is often close and not always best.
n = int(input())
weights = list(map(int, input().split()))
loads = {"A": 0, "B": 0}
vans = [""] * n
for i in sorted(range(n), key=lambda i: -weights[i]):
    vans[i] = min(loads, key=loads.get)
    loads[vans[i]] += weights[i]
print("".join(vans))
