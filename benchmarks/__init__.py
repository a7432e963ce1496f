"""Timings beside the fastest peers, each pair measured in one run. `make bench` runs them."""
