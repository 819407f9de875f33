"""Scripts for developers. Run them from the top folder: `python -m tools.NAME --help`."""
