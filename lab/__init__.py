"""Experiments, users' files, reports and the command line."""
