"""Methods that place nodes by the shape of their surroundings, wherever in the graph they are."""
