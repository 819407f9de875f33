"""From a printer model to the look-up tables of every intent."""
