"""The errors that iccgen raises on purpose. Each message names the cause and the next step."""


class IccgenError(Exception):
    """The base of all of them."""


class MeasurementError(IccgenError):
    """Measurements cannot be read, or cannot make a sound profile."""


class ProfileError(IccgenError):
    """A profile cannot be read, or cannot serve the job."""


class ImageError(IccgenError):
    """An image cannot be read, or its output format cannot hold the result."""


class SettingsError(IccgenError):
    """An option is out of range, or does not go with the others or with the data."""


class OutputError(IccgenError):
    """An output cannot be written, or would replace something that must stay."""
