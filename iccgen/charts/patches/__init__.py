"""Which device values a chart holds."""
