"""The judge models that need no entry in iris.toml. Prices are list prices, in dollars for a million tokens.

The ids are from the SDKs (anthropic 2.25, openai 3.76), which hold no prices. Those are the ones on which the
genai-prices 0.4 and litellm 1.115 packages agree. Only the first has the Claude 5.6 models, and only the second
Mythos 5 and 5.1. Both give higher prices for a prompt of over 100,000 tokens (claude-haiku-5-5) or 272,000 (most GPT
models).
"""

from __future__ import annotations

from collections.abc import Mapping

from iris.evaluation.config import Model

# These think unless told not to, or always, and refuse a temperature.
_THINKING = {
    "claude-fable-5-2": (8, 40), "claude-fable-5-1": (10, 50), "claude-fable-5": (10, 50),
    "claude-mythos-5-2": (8, 40), "claude-mythos-5-1": (10, 50), "claude-mythos-5": (10, 50),
    "claude-opus-5-6": (4, 20), "claude-opus-5-5": (4, 20), "claude-opus-5": (5, 25),
    "claude-sonnet-5-6": (2, 10), "claude-sonnet-5-5": (2, 10), "claude-sonnet-5": (2, 10),
    "claude-haiku-5-5": (0.1, 0.5),
    "gpt-6.3-astra": (8, 40), "gpt-6.2-astra": (8, 40), "gpt-6-astra": (10, 50),
    "gpt-6.2-sol": (2, 10), "gpt-6.1-sol": (2, 10),
    "gpt-6-sol": (2, 10), "gpt-6.1-terra": (1, 5), "gpt-6-luna": (0.1, 0.5),
    "gpt-5.6-sol": (5, 30), "gpt-5.6-terra": (2, 12), "gpt-5.6-luna": (0.2, 1.2),
    "gpt-5.5": (5, 30), "gpt-5.4": (2.5, 15), "gpt-5.4-mini": (0.75, 4.5),
}  # fmt: skip
_WITHOUT_TEMPERATURE = {"claude-opus-4-8": (5, 25), "claude-opus-4-7": (5, 25)}
_PLAIN = {
    "claude-opus-4-6": (5, 25), "claude-sonnet-4-6": (3, 15),
    "claude-haiku-4-5": (1, 5), "claude-haiku-4-5-20251001": (1, 5),
    # Their provider shuts these down on 2027-01-14. Other servers answer to the names too.
    "gpt-4o": (2.5, 10), "gpt-4o-mini": (0.15, 0.6),
}  # fmt: skip


def _models(prices: Mapping[str, tuple[float, float]], **traits: object) -> dict[str, Model]:
    return {
        name: Model.model_validate({"input_price": price_in, "output_price": price_out, **traits})
        for name, (price_in, price_out) in prices.items()
    }


MODELS = {
    **_models(_THINKING, takes_temperature=False, thinks=True, effort="low"),
    **_models(_WITHOUT_TEMPERATURE, takes_temperature=False),
    **_models(_PLAIN),
}
