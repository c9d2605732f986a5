"""The methods that ``auto`` chooses from: blends of a few views of a graph."""
