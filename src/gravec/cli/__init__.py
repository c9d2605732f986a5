"""The `gravec` command."""
