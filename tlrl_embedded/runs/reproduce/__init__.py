"""The figures and tables of the papers, from many seeds."""
