"""Has scripts/bench/boost_peer.cpp time bloomline and Boost in turns, and prints rows of CSV."""

import itertools
import statistics
import subprocess
import sys
from collections import defaultdict

ROUNDS = 9
OPERATIONS, CALLS = ("insert", "probe"), ("batch", "single")


def compare(program: str, capacity: int) -> None:
    # In the largest filter, a pass must reach more lines than the cache holds.
    probes = 1 << 20 if capacity > 1_000_000 else 1 << 16
    arguments = [program, str(capacity), "0.01", str(probes), "50"]
    with subprocess.Popen(
        arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:
        assert peer.stdout
        heading = itertools.takewhile(lambda line: line != "ready\n", peer.stdout)
        layouts = {name: ",".join(facts) for name, *facts in map(str.split, heading)}
        requests = list(itertools.product(layouts, OPERATIONS, CALLS)) * ROUNDS
        answers, _ = peer.communicate("".join(" ".join(request) + "\n" for request in requests))
    times = defaultdict(list)
    for request, answer in zip(requests, answers.split(), strict=True):
        times[request].append(float(answer))
    median = {request: statistics.median(turns) for request, turns in times.items()}

    for operation, call in itertools.product(OPERATIONS, CALLS):
        # Our batches meet Boost's best call, and our single calls its single ones.
        rivals = itertools.product(layouts.keys() - {"bloomline"}, [operation], {call, "single"})
        best = min(rivals, key=median.__getitem__)
        ours = f"{median['bloomline', operation, call]:.3f},{layouts['bloomline']}"
        theirs = f"boost:{best[0]} {best[2]},{median[best]:.3f},{layouts[best[0]]}"
        print(f"c++,{call} {operation},{capacity},{ours},{theirs}")


for capacity in (16_000, 400_000, 50_000_000):
    compare(sys.argv[1], capacity)
