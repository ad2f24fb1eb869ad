#include <cstring>

char *volatile kept;

int main() {
    for (;;) memset(kept = new char[1 << 22], 1, 1 << 22);
}
