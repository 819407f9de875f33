"""The shape of a gamut, and how colours are brought into it."""
