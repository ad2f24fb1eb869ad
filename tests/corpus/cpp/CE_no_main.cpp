#include <cstdio>

int solve() { return 0; }
