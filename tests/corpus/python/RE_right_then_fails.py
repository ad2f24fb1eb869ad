a, b = int(input()), int(input())
print(a + b)
raise SystemExit(3)
