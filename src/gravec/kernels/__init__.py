"""Compiled loops over plain arrays, and the one thread pool that runs them."""
