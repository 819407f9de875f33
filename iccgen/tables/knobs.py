import os
def K(name: str, default: float) -> float:
    return float(os.environ.get("K_" + name, default))
