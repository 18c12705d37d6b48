"""The `magnitude` section of a study file."""

from pydantic import BaseModel, ConfigDict


class MagnitudeSettings(BaseModel):
    """How the magnitude models are trained and scored."""

    model_config = ConfigDict(extra="forbid")
