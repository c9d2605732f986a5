"""Other libraries that have no build for this Python, run in the benchmarks' environments."""

import subprocess

import pytest


def run_in(tool, code, *arguments, cwd):
    """What ``code`` prints there. The first call installs the tool, so give each tool one test."""
    try:
        python = tool.python()
    except SystemExit as why:
        pytest.skip(str(why))
    return subprocess.check_output([python, "-c", code, *arguments], cwd=cwd, text=True)
