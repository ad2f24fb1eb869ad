#include <cstdio>

int depth(int n) {
    volatile char frame[64] = {};
    return n ? depth(n - 1) + 1 + frame[0] : 0;
}

int main() {
    long long a, b;
    scanf("%lld %lld", &a, &b);
    printf("%lld\n", a + b + depth(200000) - 200000);
}
