"""Speed, memory and quality of gravec beside its peers. See docs/benchmarks.md."""
