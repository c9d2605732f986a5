"""Tables from any source, and the meaning of their cells."""

from gravec.io.tables.table import Cells, Table

__all__ = ["Cells", "Table"]
