"""Turn a measured printer chart into an ICC profile."""

__version__ = "0.1.0"
