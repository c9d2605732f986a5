"""Refusal of jobs that cannot fit in memory."""

from pathlib import Path

from gravec.errors import TooLargeError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_ALWAYS_FITS = 2**26


def available() -> int:
    """The bytes that this process can still take, within a container's limit if it has one."""
    import psutil

    limits = [Path(path).read_text().strip() for path in _CONTAINER_LIMITS if Path(path).exists()]
    used = psutil.Process().memory_info().rss
    free = [int(limit) - used for limit in limits if limit.isdigit()]
    return min([psutil.virtual_memory().available, *free])


def fits(n_bytes: float) -> bool:
    return n_bytes < _ALWAYS_FITS or n_bytes <= available()


def require(n_bytes: float, job: str, way_out: str) -> None:
    """Raise unless ``n_bytes`` are free. ``job`` starts the message and ``way_out`` ends it."""
    if not fits(n_bytes):
        raise TooLargeError(
            f"{job} needs about {size_text(n_bytes)} of memory, and "
            f"{size_text(available())} is free. {way_out}"
        )


def size_text(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{max(n_bytes / 1e6, 1):.0f} MB"
