"""The Python API, which `worldgauge` exports. Each command is a thin call of one of these."""
