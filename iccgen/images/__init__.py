"""Apply a profile to images: files, Pillow images and numpy arrays.

A file is read into Rasters by `formats`, converted by `conversion`, and written back by `formats`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
