"""Programs for the developers: the demo, the benchmarks, the generators and the mutation runner."""
