"""The methods, one package per family. Each is a short recipe over an engine."""
