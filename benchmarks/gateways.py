"""Thinkvault beside LiteLLM and Portkey, in one run: `python -m benchmarks.gateways`."""

import argparse
import asyncio
import statistics
import sys
from dataclasses import replace

from .load import WORKLOADS, Measurement, Target, drive, measure
from .servers import GATEWAYS, mock_model

HEADINGS = {
    "sync": "`sync`: CPU ms a request",
    "burst": "`burst`: CPU µs a chunk",
    "paced": "`paced`: CPU µs a chunk",
    "latency": "`latency`: ms added to the first token",
    "hold": "`hold`: streams served, memory, threads",
}


def figure(name: str, measured: Measurement, direct_ms: float) -> float:
    load = WORKLOADS[name]
    if name == "latency":
        return measured.first_token_ms - direct_ms
    return 1000 * measured.cpu_ms / (load.reasoning + load.answer) if load.stream else measured.cpu_ms


def cell(name: str, target: Target, mock: Target, options: argparse.Namespace) -> str:
    load = WORKLOADS[name]
    if name == "hold":
        held = asyncio.run(measure(target, replace(load, requests=options.streams, concurrency=options.streams)))
        return f"{len(held.first_tokens):,} of {options.streams:,}, {held.peak_mb} MB, {held.peak_threads}"
    direct_ms = asyncio.run(drive(mock, load)).first_token_ms if name == "latency" else 0
    rounds = [asyncio.run(measure(target, load)) for _ in range(options.rounds)]
    for measured in rounds:
        print(
            f"  {name}: {figure(name, measured, direct_ms):.2f}, {measured.leaks} leaks",
            dict(measured.errors),
            file=sys.stderr,
        )
    return f"{statistics.median(figure(name, measured, direct_ms) for measured in rounds):.3g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gateways", nargs="+", choices=GATEWAYS, default=list(GATEWAYS))
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--rounds", type=int, default=3, help="the table has their median")
    parser.add_argument("--streams", type=int, default=1000, help="for hold")
    options = parser.parse_args()
    columns = {}
    with mock_model() as mock:
        for gateway in options.gateways:
            print(gateway, file=sys.stderr)
            with GATEWAYS[gateway](mock) as target:
                columns[gateway] = {name: cell(name, target, mock, options) for name in options.workloads}
    print("| Workload |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for name in options.workloads:
        print(f"| {HEADINGS[name]} |", " | ".join(column[name] for column in columns.values()), "|")


if __name__ == "__main__":
    main()
