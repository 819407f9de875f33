"""A check as one offline HTML page."""

from iccgen.quality.report.page import write_report

__all__ = ["write_report"]
