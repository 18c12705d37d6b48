"""The item models, one in each file. Drawing and fitting both go through them."""

from typing import TYPE_CHECKING, Literal

# Importing a model's file is what enters it. The files are named here, as a result's key follows the imports.
from itemdif.irt.models import gpcm, graded, one_pl, three_pl, two_pl  # noqa: F401
from itemdif.irt.models.interface import ItemModel

MODELS = dict(sorted(ItemModel.known.items()))
"""By name."""
BINARY_MODELS = {model.option: name for name, model in MODELS.items() if not model.ordinal}
ORDINAL_MODELS = {model.option: name for name, model in MODELS.items() if model.ordinal}
"""Their names, by the option that chooses each."""
AUTO = "auto"

# The choices, as types for the settings that pydantic checks.
if TYPE_CHECKING:
    BinaryOption = str
    OrdinalOption = str
    ModelName = str
else:
    BinaryOption = Literal[AUTO, *BINARY_MODELS]
    OrdinalOption = Literal[AUTO, *ORDINAL_MODELS]
    ModelName = Literal[*MODELS]
