"""Counts trips by pair with PipelineDP, in its own environment.

    pipeline_dp_flows.py TRIPS.csv OUT.csv laplace|gaussian PAIRS REPEATS [ZONE...]

A person keeps at most REPEATS trips in each of PAIRS pairs. With zones, all of their pairs are public rows.
"""

import csv
import itertools
import sys

import pipeline_dp as dp


def main(trips: str, output: str, noise: str, pairs: str, repeats: str, *zones: str) -> None:
    with open(trips) as file:
        rows = [(row["user"], (row["origin"], row["destination"])) for row in csv.DictReader(file)]
    accountant = dp.NaiveBudgetAccountant(total_epsilon=1, total_delta=1e-8)
    counts = dp.DPEngine(accountant, dp.LocalBackend()).aggregate(
        rows,
        dp.AggregateParams([dp.Metrics.COUNT], dp.NoiseKind(noise), int(pairs), int(repeats)),
        dp.DataExtractors(lambda row: row[0], lambda row: row[1], lambda _: 0),
        public_partitions=list(itertools.product(zones, zones)) or None,
    )
    accountant.compute_budgets()
    with open(output, "w") as file:
        writer = csv.writer(file)
        writer.writerow(["origin", "destination", "count"])
        writer.writerows([*pair, metrics.count] for pair, metrics in counts)


main(*sys.argv[1:])
