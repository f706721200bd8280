"""MSVBench: stories told in several shots (arXiv 2602.23969)."""

from worldgauge.benchmarks.msvbench.benchmark import MsvBench

BENCHMARK = MsvBench()
