"""Arrays in files that have no name, so that not even a killed process leaves one behind."""

import errno
import math
import mmap
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from gravec.arrays import Array, byte_blocks
from gravec.errors import InputError, TooLargeError


def check_folder(folder: Path) -> None:
    """Raise unless files in ``folder`` can relieve the memory."""
    import psutil

    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"disk must be a folder that can be written to, and {folder} is not.")
    mounts = {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
    above = (path for path in (folder.resolve(), *folder.resolve().parents) if path in mounts)
    if mounts.get(next(above, folder)) in ("tmpfs", "ramfs"):
        raise InputError(f"The files of {folder} are kept in memory. Name a folder on a disk.")


class Scratch:
    """The files of one fit."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._files: dict[range, Any] = {}  # By the addresses at which they are mapped.

    def zeros(self, *shape: int) -> Array:
        """A mapped float32 array. Its file's space is freed with the last view of it."""
        size = max(4 * math.prod(map(int, shape)), 4)
        file = tempfile.TemporaryFile(dir=self.folder, buffering=0)  # noqa: SIM115
        # Space that ran out later, under a write to the map, would crash the process.
        with self._filling(file):
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(file.fileno(), 0, size)
            file.truncate(size)
        flat = np.frombuffer(mmap.mmap(file.fileno(), size), np.float32)
        self._files[addresses := range(flat.ctypes.data, flat.ctypes.data + size)] = file
        weakref.finalize(flat, lambda: self._files.pop(addresses).close())
        return flat[: math.prod(shape)].reshape(shape)

    @contextmanager
    def piles(self, lists: Iterable[list[Array]]) -> Iterator[Piles]:
        with tempfile.TemporaryFile(dir=self.folder) as file:
            with self._filling(file):
                piles = Piles(file, lists)
            yield piles

    @contextmanager
    def _filling(self, file: Any) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            with suppress(OSError):
                file.close()
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise TooLargeError(
                f"{self.folder} has no room for the files of this fit. "
                "Make some, or name another folder as `disk`."
            ) from None

    def copy(self, target: Array, source: Array) -> None:
        """``target[:] = source`` for contiguous arrays, through the file if one of them is mapped.

        That takes no page faults, and does not read the pages that it is about to overwrite.
        """
        for addresses, file in list(self._files.items()):
            for mapped, other, move in (
                (target, source, file.write),
                (source, target, file.readinto),
            ):
                if mapped.ctypes.data in addresses:
                    file.seek(mapped.ctypes.data - addresses.start)
                    for block in byte_blocks(other):
                        if move(block) != len(block):
                            raise OSError(f"A file in {self.folder} could not be used in full.")
                    return
        target[:] = source

    def contiguous(self, table: Array) -> Array:
        if table.flags.c_contiguous:
            return table
        copy = self.zeros(*table.shape)
        copy[:] = table
        return copy


class Piles:
    """Lists of int32 arrays in a file. A pile is the arrays at one place in all the lists."""

    def __init__(self, file: Any, lists: Iterable[list[Array]]) -> None:
        self._file, sizes = file, []
        for arrays in lists:
            file.writelines(each.data for each in arrays if each.size)
            sizes.append([each.nbytes for each in arrays])
        file.flush()
        self._sizes = np.array(sizes)
        self._starts = self._sizes.cumsum().reshape(self._sizes.shape) - self._sizes

    def pieces(self, pile: int, n_bytes: int) -> Iterator[Array]:
        """A pile as flat arrays of about ``n_bytes`` at most."""
        starts, sizes = self._starts[:, pile], self._sizes[:, pile]
        for group in np.array_split(np.arange(len(sizes)), sizes.sum() // n_bytes + 1):
            piece = np.empty(sizes[group].sum(), np.uint8)
            for start, part in zip(
                starts[group], np.split(piece, sizes[group].cumsum()), strict=False
            ):
                self._file.seek(start)
                self._file.readinto(part)
            if len(piece):
                yield piece.view(np.int32)
