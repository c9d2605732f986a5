"""Turns names and raw input into estimators and graphs."""

from gravec.api.embedding import embed
from gravec.api.refining import refine
from gravec.api.walking import walk_batches, walks

__all__ = ["embed", "refine", "walk_batches", "walks"]
