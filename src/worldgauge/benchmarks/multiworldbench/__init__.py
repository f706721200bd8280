"""MultiWorldBench V4: two players in one generated world (arXiv 2610.11723)."""

from worldgauge.benchmarks.multiworldbench.benchmark import MultiWorldBench

BENCHMARK = MultiWorldBench()
