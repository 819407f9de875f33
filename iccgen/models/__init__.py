"""Regressions from device values to Lab, and the search for misread patches."""
