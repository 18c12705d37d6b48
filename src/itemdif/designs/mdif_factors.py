"""The factors of the M-DIF design: their meaning, defaults and limits."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_RESPONSES = 20_000_000
MIN_PEOPLE = 5


class Factors(BaseModel):
    """One condition of the two-group Rasch design."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    sample_size: int = Field(1000, ge=2 * MIN_PEOPLE, description="People in both groups together.")
    reference_share: float = Field(0.5, gt=0, lt=1, description="The share of the people in the reference group.")
    n_items: int = Field(40, ge=3, le=500, description="The test length.")
    impact: float = Field(
        0.0, ge=-4, le=4, description="How far the focal group's mean ability lies below the other's."
    )
    studied_share: float = Field(
        0.4, gt=0, lt=1, description="The share of the items that are studied and shifted. The rest are anchors."
    )
    pattern: Literal["balanced", "unbalanced", "partly_balanced"] | tuple[float, float] = Field(
        "balanced",
        description="The range of the uniformly drawn shifts in difficulty: balanced is [-1, 1], unbalanced [0, 1] "
        "and partly_balanced [-0.8, 1]. Any other range is written as [low, high].",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        problems = []
        n_reference = round(self.sample_size * self.reference_share)
        smallest = min(n_reference, self.sample_size - n_reference)
        if smallest < MIN_PEOPLE:
            problems.append(
                f"reference_share: {self.reference_share} of {self.sample_size} people leaves a group of {smallest}. "
                f"Each needs at least {MIN_PEOPLE}."
            )
        n_studied = round(self.n_items * self.studied_share)
        if not 0 < n_studied < self.n_items:
            problems.append(
                f"studied_share: {self.studied_share} of {self.n_items} items is {n_studied}. "
                "At least one item must be studied, and at least one must be an anchor."
            )
        if self.sample_size * self.n_items > MAX_RESPONSES:
            problems.append(f"sample_size: people × n_items must be at most {MAX_RESPONSES:,}. Lower either.")
        if not isinstance(self.pattern, str) and not -10 <= self.pattern[0] <= self.pattern[1] <= 10:
            problems.append(f"pattern: {list(self.pattern)} must be [low, high], in that order and within ±10.")
        if problems:
            raise ValueError("\n".join(problems))
        return self
