"""Loops, solvers and samplers, each written once and shared by many methods."""
