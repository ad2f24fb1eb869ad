"""The CPU time that a C++ answer takes to build in the sandbox, against plain g++ on the same machine.

Run: python benchmarks/compile_cpp.py [--sandbox docker] [--repeats 5]
"""

import argparse
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from casebook.problems.languages import load_languages
from casebook.programs.builder import Builder, Program
from casebook.sandbox.backends import open_sandbox
from casebook.sandbox.protocol import Command, Execution
from casebook.sandbox.supervised import SupervisedBox

EVERYTHING = "#include <bits/stdc++.h>\n"
ONE_BY_ONE = "#include <iostream>\n#include <vector>\n#include <algorithm>\n"
FIVE_MORE = "".join(f"#include <{name}>\n" for name in ("queue", "map", "set", "string", "climits"))
SORTING = """using namespace std;
int main() {
    int n; cin >> n;
    vector<long long> a(n);
    for (auto &x : a) cin >> x;
    sort(a.begin(), a.end());
    long long total = 0;
    for (int i = 0; i < n; i++) total += a[i] * (2 * i - n + 1);
    cout << total << "\\n";
}
"""
SHORTEST_PATHS = """using namespace std;
int main() {
    int n, m; cin >> n >> m;
    vector<vector<pair<int, int>>> edges(n);
    while (m--) { int u, v, w; cin >> u >> v >> w; edges[u].push_back({v, w}); }
    vector<long long> best(n, LLONG_MAX);
    priority_queue<pair<long long, int>, vector<pair<long long, int>>, greater<>> open;
    open.push({best[0] = 0, 0});
    while (!open.empty()) {
        auto [d, u] = open.top(); open.pop();
        if (d > best[u]) continue;
        for (auto [v, w] : edges[u]) if (d + w < best[v]) open.push({best[v] = d + w, v});
    }
    for (auto d : best) cout << d << "\\n";
}
"""
ANSWERS = {
    "sorting, bits/stdc++.h": EVERYTHING + SORTING,
    "shortest paths, bits/stdc++.h": EVERYTHING + SHORTEST_PATHS,
    "sorting, three headers": ONE_BY_ONE + SORTING,
    "shortest paths, eight headers": ONE_BY_ONE + FIVE_MORE + SHORTEST_PATHS,
}


in_boxes_ms = 0
plain_run = SupervisedBox.run


def counted_run(box: SupervisedBox, command: Command) -> Execution:
    global in_boxes_ms
    ran = plain_run(box, command)
    in_boxes_ms += ran.cpu_ms
    return ran


def seconds(action: Callable[[], object]) -> float:
    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime + in_boxes_ms / 1000

    start = used()
    action()
    return used() - start


def build(builder: Builder, program: Program) -> None:
    with builder.built(program):
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sandbox", default="auto", choices=["auto", "bubblewrap", "docker"])
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    SupervisedBox.run = counted_run  # type: ignore[method-assign, assignment]
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        language = load_languages(root)["cpp"]
        sandbox = open_sandbox(options.sandbox, root=root)
        builder = Builder(sandbox)
        print(f"{sandbox.description}; medians of {options.repeats}; CPU time, with casebook's own")
        print(f"{'answer':32}{'plain g++':>12}{'casebook':>12}{'ratio':>8}{'first two':>14}")
        try:
            for name, code in ANSWERS.items():
                (root / "plain.cpp").write_text(code)
                plain = partial(
                    subprocess.run, ["g++", "-O2", "-std=gnu++17", "plain.cpp"], cwd=root, check=True
                )
                ours = partial(
                    build, builder, Program(language, {language.source: code.encode()}, language.source)
                )
                first = seconds(ours) + seconds(ours)
                pairs = [(seconds(plain), seconds(ours)) for _ in range(options.repeats)]
                theirs, own = map(statistics.median, zip(*pairs, strict=True))
                print(f"{name:32}{theirs:11.2f}s{own:11.2f}s{own / theirs:8.2f}{first:13.2f}s")
        finally:
            sandbox.close()


if __name__ == "__main__":
    main()
