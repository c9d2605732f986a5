"""Spectral, factorization and projection methods: recipes over the factor engine."""
