"""The [eval] table of iris.toml. Its limits are the operator's: no tool argument loosens them."""

from __future__ import annotations

from typing import Annotated

from pydantic import ConfigDict, Field, IPvAnyNetwork, ValidationError

from iris.errors import UsageError
from iris.evaluation.results import Provider
from iris.frozen import Frozen
from iris.model_errors import problems
from iris.settings import Settings
from iris.text import did_you_mean, similar
from iris.traces.records import Amount

Share = Annotated[float, Field(ge=0, le=1)]
Phrases = tuple[Annotated[str, Field(pattern=r"\S")], ...]


class _Table(Frozen):
    model_config = ConfigDict(extra="forbid")


class Model(_Table):
    """A judge model. Prices are in dollars for a million tokens."""

    input_price: Amount
    output_price: Amount
    provider: Provider | None = None
    base_url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    api_key_env: str | None = None
    takes_temperature: bool = True
    takes_schema: bool = True
    thinks: bool = False
    effort: str | None = None
    """How hard a thinking model is asked to think, in its provider's words."""


class EvalConfig(_Table):
    pass_mark: Share = 0.7
    min_output_length: int = Field(default=50, gt=0)
    min_sentences: int = Field(default=2, gt=0)
    keyword_overlap: Share = 0.35
    topic_consistency: Share = 0.10
    cost_threshold: float = Field(default=0.10, gt=0)
    max_token_ratio: float = Field(default=5, gt=0)
    blocklist: Phrases | None = None
    stub_markers: Phrases | None = None
    models: dict[str, Model] = Field(default_factory=dict)
    max_cost_usd: Amount | None = None
    allow_fetch: bool | None = None
    citation_domains: Phrases | None = None
    citation_private_networks: tuple[IPvAnyNetwork, ...] = ()


def read_config(settings: Settings) -> EvalConfig:
    try:
        return EvalConfig.model_validate(settings.eval)
    except ValidationError as error:
        first = problems(error, "eval")[0]
        keys = [*EvalConfig.model_fields, *Model.model_fields] if first.kind == "extra_forbidden" else []
        hint = did_you_mean(similar(str(first.path[-1]), keys))
        message = f"In {settings.project_dir / 'iris.toml'}, setting {first}. {hint}"
        raise UsageError(message.rstrip(), reason="bad_setting") from None
