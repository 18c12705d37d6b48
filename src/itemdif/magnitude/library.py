"""Loads XGBoost, which only the trained magnitude models need, or says in one line why it cannot be used."""

import sys
from types import ModuleType

from packaging.version import Version

from itemdif.errors import InputError

OLDEST = "3.1"
"""Older versions open today's models without a word, but lose their intercept, and so shift every prediction."""


class NoXGBoost(InputError):
    """XGBoost is missing, too old, or cannot load its library."""


def load_xgboost() -> ModuleType:
    try:
        import xgboost
    except Exception as error:  # A library that does not load raises XGBoost's own errors, which cannot be imported.
        raise NoXGBoost(_why_not(error)) from None
    # Removing one of xgboost and xgboost-cpu can leave an empty folder, which imports.
    if not hasattr(xgboost, "__version__"):
        raise NoXGBoost("XGBoost's files are missing. Run `pip install --force-reinstall --no-deps xgboost`.")
    if Version(xgboost.__version__).release < Version(OLDEST).release:
        raise NoXGBoost(f"XGBoost {xgboost.__version__} is too old. Install {OLDEST} or later.")
    return xgboost


def _why_not(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name == "xgboost":
        return "XGBoost is not installed. Run `pip install xgboost`."
    if "OpenMP" in str(error) and sys.platform == "darwin":
        return "XGBoost cannot load its library. Run `brew install libomp`."
    return 'XGBoost cannot be loaded. To see why, run `python -c "import xgboost"` where itemdif is installed.'
