"""The one result type: vectors under the user's ids."""

from gravec.embedding.core import Embedding

__all__ = ["Embedding"]
