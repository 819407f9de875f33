"""Look-up tables as floats, with no ICC version in them, evaluated as a CMM evaluates them."""

from iccgen.lut.table import IDENTITY, Lut, OutputTables, decode_lab, encode_lab

__all__ = ["IDENTITY", "Lut", "OutputTables", "decode_lab", "encode_lab"]
