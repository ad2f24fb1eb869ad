while True:
    print("1" * 2**20)
