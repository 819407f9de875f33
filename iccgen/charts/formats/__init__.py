"""The files that describe a chart to measuring software, and to iccgen itself."""
