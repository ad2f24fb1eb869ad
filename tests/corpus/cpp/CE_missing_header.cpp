#include <iostream>

int main() {
    std::map<int, int> needs_its_own_header;
}
