"""Vectors made visible: the HTML report, still pictures and notebook output."""
