"""Put profiles where the system's programs look for them, list them and remove them."""

from iccgen.install.installing import (
    Installed,
    install_profile,
    installed_profiles,
    uninstall_profile,
)

__all__ = ["Installed", "install_profile", "installed_profiles", "uninstall_profile"]
