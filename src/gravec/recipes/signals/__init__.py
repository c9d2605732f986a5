"""Methods whose rows are signals on a graph's nodes."""
