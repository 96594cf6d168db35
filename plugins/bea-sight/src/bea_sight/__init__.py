"""Eyes for Bea. Other packages use `Source`, to give her something more to look at."""

from bea_sight.hooks import Source

__all__ = ["Source"]
