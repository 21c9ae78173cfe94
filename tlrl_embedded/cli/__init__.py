"""The tlrl command: parses arguments and wires parts together."""
