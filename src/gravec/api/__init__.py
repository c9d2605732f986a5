"""Turns names and raw input into estimators and graphs."""

from gravec.api.embedding import embed

__all__ = ["embed"]
