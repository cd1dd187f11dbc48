"""Moments, order statistics and histograms."""
