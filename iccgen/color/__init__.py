"""Colorimetry under ICC's D50. Arrays are shaped (..., 3), and a perfect white has Y = 1.

Importing colour-science takes half as long as a whole build, so only `spectra` uses it. The few
closed formulas that every build needs are written here, and tested against it.
"""
