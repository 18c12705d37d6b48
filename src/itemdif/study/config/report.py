"""The `report` block of a study file. Changing it reruns no simulation."""

from collections.abc import Collection, Iterator

from pydantic import BaseModel, ConfigDict, Field, field_validator


class ReportSettings(BaseModel):
    """What the report shows."""

    model_config = ConfigDict(extra="forbid")

    layout: str = Field(
        "factors",
        description="`factors`: tables and figures of whatever varies. `planning`: power curves over focal, dif_size "
        "and sample_scale. Or a paper's report, or your own `file.py:function`. "
        "See [Layouts](study-results.md#layouts).",
    )
    x: str | None = Field(
        None, description="The factor on the horizontal axis. By default, the numeric factor with the most levels."
    )
    band: tuple[float, float] = Field((0.01, 0.09), description="The acceptable range of Type I error.")
    ours: tuple[str, ...] | None = Field(
        None, description="The methods to mark as ours. By default, the built-in ones that cite no source."
    )
    target_power: float = Field(0.8, ge=0.3, le=0.99, description="The power that a planning report plans for.")

    @field_validator("band")
    @classmethod
    def _is_a_range(cls, band: tuple[float, float]) -> tuple[float, float]:
        if not 0 <= band[0] < band[1] <= 1:
            raise ValueError("give the lower limit and then the upper, both between 0 and 1")
        return band

    def problems(self, factors: Collection[str]) -> Iterator[str]:
        """Check this section against the study's factors."""
        if self.x is not None and self.x not in factors:
            yield f"report.x: the study crosses no factor {self.x!r}. It crosses {', '.join(factors) or 'none'}."
