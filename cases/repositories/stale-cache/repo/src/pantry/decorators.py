import functools


def remembered(cache):
    """Keep a function's results in `cache`, by its positional arguments."""

    def decorate(function):
        @functools.wraps(function)
        def wrapper(*arguments):
            result = cache.get(arguments)
            if result is None:
                result = function(*arguments)
                cache.put(arguments, result)
            return result

        return wrapper

    return decorate
