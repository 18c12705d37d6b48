"""The one-parameter logistic model: the 2PL with one slope for all its items."""

from itemdif.irt.models.two_pl import TwoParameter


class OneParameter(TwoParameter):
    name = "1PL"
    option = "1pl"
    description = "the one-parameter logistic model"
    common_slope = True
