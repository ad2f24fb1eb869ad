from bills.split import split


def money(cents):
    sign = "-" if cents < 0 else ""
    return f"{sign}{abs(cents) // 100}.{abs(cents) % 100:02}"


def receipt(total, weights_by_name):
    shares = split(total, list(weights_by_name.values()))
    return "\n".join(f"{name}: {money(share)}" for name, share in zip(weights_by_name, shares))
