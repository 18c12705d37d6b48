"""The factors that make the people."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from itemdif.designs.parts.checks import MAX_GROUPS, MIN_PEOPLE, Drawn, expecting
from itemdif.designs.parts.people import MEANS, SDS, Shape
from itemdif.designs.standard_factors.base import Section

MAX_GROUP_SIZE = 1_000_000

_BY_GROUP = "a number or a list by group"
_DRAWN_BY_GROUP = "a number, a list by group, or a distribution"
_LISTED_BY_GROUP = ("sizes", "means", "sds", "ability", "gamma_shape", "hump_gap", "floor_share")


class GroupFactors(Section):
    n_groups: int | None = Field(
        None,
        ge=2,
        le=MAX_GROUPS,
        description="The number of groups; by default that of the lists, and else 2. The first is the reference, R. "
        "The others are F1, F2 and so on.",
    )
    sizes: Annotated[int | list[int], expecting("a whole number or a list by group", (MIN_PEOPLE, MAX_GROUP_SIZE))] = (
        Field(500, description="The people in every group, or a list by group.")
    )
    means: Annotated[float | list[float] | Drawn, expecting(_DRAWN_BY_GROUP, MEANS)] = Field(
        0.0,
        description="Mean ability: a list by group. A number or a distribution is for the focal groups, and leaves the "
        "reference at 0.",
    )
    sds: Annotated[float | list[float] | Drawn, expecting(_DRAWN_BY_GROUP, SDS, above_low=True)] = Field(
        1.0, description="The SD of ability, in the same forms. Only a list moves the reference from 1."
    )
    ability: Annotated[
        Shape | list[Shape],
        expecting("normal, skewed, skewed_left or two_humped, or a list by group; for a floor, set floor_share"),
    ] = Field("normal", description="The shape of ability in every group, or a list by group. Mean and SD stay as set.")
    gamma_shape: Annotated[float | list[float], expecting(_BY_GROUP, (0.1, 1000))] = Field(
        2.0, description="A skewed ability is a gamma of this shape. Its skewness is 2 / √shape."
    )
    hump_gap: Annotated[float | list[float], expecting(_BY_GROUP, (0, 20))] = Field(
        4.0, description="The distance between two equal humps, in the SD of one hump. Above 2 there is a dip."
    )
    floor_share: Annotated[float | list[float], expecting(_BY_GROUP, (0, 0.95))] = Field(
        0.0, description="The share of every group, or a list by group, who score 0 on every item."
    )
    covariate: bool = Field(False, description="Give each person a standard normal covariate, such as age.")
    covariate_correlation: float = Field(
        0.0, gt=-1, lt=1, description="Its correlation with ability within a group. Unless 0, it implies `covariate`."
    )

    @property
    def n_people(self) -> int:
        return sum(self.sizes) if isinstance(self.sizes, list) else self.sizes * (self.n_groups or 0)

    def _resolve_groups(self) -> Iterator[str]:
        shapes = set(self.ability) if isinstance(self.ability, list) else {self.ability}
        if "ability" not in self.model_fields_set:
            for name, shape in (("gamma_shape", "skewed"), ("hump_gap", "two_humped")):
                if name in self.model_fields_set:
                    yield f"{name}: ability is normal by default. Add ability: {shape}, or a list by group"
        if shapes.isdisjoint({"skewed", "skewed_left"}):
            self._clear("gamma_shape")
        if "two_humped" not in shapes:
            self._clear("hump_gap")
        if self.covariate_correlation:
            self.covariate = True

        self.n_groups = self.n_groups or max(self._list_lengths(_LISTED_BY_GROUP).values(), default=2)
        if 2 <= self.n_groups <= MAX_GROUPS:
            yield from self._length_problems(_LISTED_BY_GROUP, self.n_groups, "group")
        else:
            yield f"n_groups: a data set takes 2 to {MAX_GROUPS} groups, and the lists give {self.n_groups}"
