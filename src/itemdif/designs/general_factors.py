"""The factors of the `general` design. Each is a range from which every data set draws its own value."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

_People = Annotated[int, Field(ge=10, le=20_000)]
_Items = Annotated[int, Field(ge=4, le=200)]
_Groups = Annotated[int, Field(ge=2, le=100)]


class Factors(BaseModel):
    """One family of tests, samples and patterns of DIF."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    irt_model: Literal["1PL", "2PL", "3PL"] = Field(
        "2PL", description="The items' model. Half the 3PL tests mix in 2PL items."
    )
    smallest_group: tuple[_People, _People] = Field(
        (30, 20_000), description="The range of the smallest group's size. Other groups have up to 20,000 people."
    )
    test_length: tuple[_Items, _Items] = Field((5, 200), description="The range of the number of items.")
    group_count: tuple[_Groups, _Groups] = Field((2, 12), description="The range of the number of groups.")
    shift: float | None = Field(
        None,
        ge=-5,
        le=5,
        description="If given, a tenth of the items have just this shift. By default each data set draws a pattern.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in ("smallest_group", "test_length", "group_count"):
            low, high = getattr(self, name)
            if low > high:
                raise ValueError(f"{name}: [{low}, {high}] must be [low, high], in that order.")
        return self
