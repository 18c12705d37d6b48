"""What an item model must say.

An item with the scores 0 to S has S thresholds, and threshold k has the log odds a·θ + d_k = a(θ − b_k). A model says
how those log odds, and a lower asymptote c if it has one, become the probabilities of the scores. So a shift of
one logit, a change of slope and a change of steps mean the same under every model.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from itemdif.data import Array

MARGINAL_FLATTENING = 1.2
"""Averaging over N(0, 1) abilities shrinks the log odds of an item with slope 1 by about this factor."""


class ItemParameters(NamedTuple):
    slope: Array
    """(items,)"""
    intercepts: Array
    """(items, S)"""
    guessing: Array
    """(items,) 0 under a model that has no asymptote."""


class ItemModel(ABC):
    """`log_odds` are (items, S, abilities), and `guessing` is (items, 1). All the items have the same top score S."""

    known: ClassVar[dict[str, "ItemModel"]] = {}
    """Every model that has been defined, by its name."""

    name: str
    """As tables and `Responses.models` give it."""
    option: str
    """As `--model` or `--ordinal-model` gives it."""
    description: str
    """For a report's methods paragraph."""
    ordinal = False
    """Whether it is for items with more than two scores."""
    common_slope = False
    """Whether all the items of this model have one slope."""
    guesses = False
    ordered = False
    """Whether an item's intercepts must fall from each threshold to the next."""

    def __init_subclass__(cls) -> None:
        ItemModel.known[cls.name] = cls()

    @abstractmethod
    def probabilities(self, log_odds: Array, guessing: Array) -> Array:
        """(items, S + 1, abilities) of each score. Estimation takes their logs, so small ones must be accurate."""

    @abstractmethod
    def derivatives(self, log_odds: Array, guessing: Array) -> Array:
        """Of log(P(score) / P(0)), in a shape that broadcasts to (items, S or S + 1, S, abilities).

        The second axis is what changes: each threshold's log odds, and last the asymptote if the model guesses. The
        third is the scores above 0.
        """

    @abstractmethod
    def first_guess(self, counts: Array) -> ItemParameters:
        """Where estimation starts, from the (items, S + 1) positive numbers of people with each score."""
