def split(total, weights):
    """Each person's share of `total` cents, in proportion to their whole-number weight."""
    if not any(weights) or min(weights) < 0:
        raise ValueError("weights must not be negative, and one must be above zero")
    whole = sum(weights)
    return [round(total * weight / whole) for weight in weights]
