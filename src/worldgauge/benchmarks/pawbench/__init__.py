"""PAWBench: whether a model's outcomes are spread as the world's are (arXiv 2608.27345)."""

from worldgauge.benchmarks.pawbench.benchmark import PAWBench

BENCHMARK = PAWBench()
