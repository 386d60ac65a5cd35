"""The base of every immutable model."""

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    # Schemas are built at first use, which keeps start-up short.
    model_config = ConfigDict(frozen=True, defer_build=True)
