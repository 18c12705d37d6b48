"""The item models, one in each file. Drawing and fitting both go through them."""

from itemdif.irt.models.gpcm import GeneralizedPartialCredit
from itemdif.irt.models.graded import Graded
from itemdif.irt.models.interface import ItemModel
from itemdif.irt.models.one_pl import OneParameter
from itemdif.irt.models.three_pl import ThreeParameter
from itemdif.irt.models.two_pl import TwoParameter

MODELS: dict[str, ItemModel] = {
    model.name: model
    for model in (
        OneParameter(),
        TwoParameter(),
        ThreeParameter(),
        GeneralizedPartialCredit(),
        Graded(),
    )
}
