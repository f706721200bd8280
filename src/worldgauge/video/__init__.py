"""Decoding, sampling and encoding, all on PyAV."""
