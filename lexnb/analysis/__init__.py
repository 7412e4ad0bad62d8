"""Scores, intervals, comparisons and tables."""
