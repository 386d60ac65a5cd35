"""Ask a judge model for one JSON object, through the Anthropic or OpenAI SDK, within a budget.

The SDKs' own retries are off. At most two requests that can be billed are made, and both are priced before the first.
"""

from __future__ import annotations

import importlib
import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from iris.errors import IrisError, UsageError
from iris.evaluation.arguments import missing_extra
from iris.evaluation.config import EvalConfig, Model
from iris.evaluation.deadline import before
from iris.evaluation.models import MODELS
from iris.evaluation.results import Provider
from iris.text import quoted

T = TypeVar("T", bound=BaseModel)

_BILLED_ATTEMPTS = 2
_RATE_LIMIT_RETRIES = 2
# For the framing of messages, and the instructions that a provider adds for structured output.
_OVERHEAD_TOKENS = 400
# Thinking counts as output. A model gets as much room for it as the cap leaves, and is not asked with too little.
_LEAST_THINKING_TOKENS, _MOST_THINKING_TOKENS = 1_024, 16_000
_AGAIN = "\nYour last reply could not be read. Reply with the JSON object alone, and keep the rationale short."


class Question(NamedTuple):
    instructions: str
    material: dict[str, str]
    """Untrusted texts by name. They are sent as JSON, so none can end its own quotation."""
    schema: dict[str, Any]


class _Reply(NamedTuple):
    text: str
    refused: bool
    cut_short: bool
    input_tokens: int | None
    output_tokens: int | None
    id: str | None


@dataclass
class Bill:
    """What one question has cost so far, failed attempts included."""

    cost_usd: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    latency_ms: float = 0
    response_id: str | None = None


@dataclass(frozen=True)
class Judge:
    name: str
    provider: Provider
    model: Model
    max_output_tokens: int = 512
    temperature: float = 0
    timeout_ms: float = 60_000

    @classmethod
    def choose(cls, name: str, provider: Provider | None, config: EvalConfig, **options: Any) -> Judge:
        model = config.models.get(name) or MODELS.get(name)
        if model is None:
            raise UsageError(
                f"The model {quoted(name)} has no price, so its cost cannot be capped. In iris.toml, add "
                f"[eval.models.{quoted(name)}] with `input_price` and `output_price` (dollars for a million tokens; "
                f"0 for a local model), or use one of: {', '.join({**MODELS, **config.models})}.",
                reason="unpriced_model",
            )
        return cls(
            name, provider or model.provider or ("anthropic" if "claude" in name else "openai"), model, **options
        )

    def ask(self, question: Question, shape: type[T], cap_usd: float, bill: Bill) -> T:
        """Adds to `bill` even when it raises."""
        # A token is at least one byte, in any language.
        text = question.instructions + _AGAIN + _material(question) + json.dumps(question.schema)
        most_input = len(text.encode()) + _OVERHEAD_TOKENS
        least_output = self.max_output_tokens + _LEAST_THINKING_TOKENS * self.model.thinks
        worst_usd = _BILLED_ATTEMPTS * self._price(most_input, least_output)
        if worst_usd > cap_usd:
            raise UsageError(
                f"With one retry this could cost ${worst_usd:.4f}, over the cap "
                f"of ${max(cap_usd, 0):.4g}, so nothing was "
                "sent. Raise the cap, shorten the text or choose a cheaper model.",
                reason="cost_cap_reached",
            )
        judge = self
        if self.model.thinks:
            token_usd = _BILLED_ATTEMPTS * self._price(0, 1)
            spare = int((cap_usd - worst_usd) / token_usd) if token_usd else _MOST_THINKING_TOKENS
            most_output = min(least_output + spare, self.max_output_tokens + _MOST_THINKING_TOKENS)
            judge = replace(self, max_output_tokens=most_output)
        sdk, client = self._client()
        began = time.monotonic()
        try:
            with client:
                return judge._attempts(sdk, client, question, shape, bill, most_input, began + self.timeout_ms / 1000)
        finally:
            bill.latency_ms = round((time.monotonic() - began) * 1000, 1)

    def _attempts(
        self, sdk: Any, client: Any, question: Question, shape: type[T], bill: Bill, most_input: int, deadline: float
    ) -> T:
        send = self._send_anthropic if self.provider == "anthropic" else self._send_openai
        for attempt in range(1, _BILLED_ATTEMPTS + 1):
            try:
                reply = self._past_rate_limits(sdk, partial(send, client, question), deadline)
            except (TimeoutError, sdk.APITimeoutError):
                self._charge(bill, most_input, self.max_output_tokens)  # It may have run to its end unseen.
                message = f"{self.name} did not answer within {self.timeout_ms:g} ms. Raise `timeout_ms`."
                raise IrisError(message, reason="timeout") from None
            except sdk.APIError as error:
                if attempt < _BILLED_ATTEMPTS and getattr(error, "status_code", 0) >= 500:
                    continue
                raise self._explain(error, client) from None
            except (AttributeError, IndexError, TypeError, ValueError):
                reply = _Reply("", False, False, None, None, None)  # Not the provider's format at all.
            self._charge(
                bill,
                reply.input_tokens if isinstance(reply.input_tokens, int) else most_input,
                reply.output_tokens if isinstance(reply.output_tokens, int) else self.max_output_tokens,
            )
            bill.response_id = str(reply.id) if reply.id else None
            if reply.refused:
                raise IrisError(f"{self.name} refused to judge this text. Try another model.", reason="judge_refused")
            if (answer := _parse(reply.text, shape)) is not None:
                return answer
            question = question._replace(instructions=question.instructions + _AGAIN)
        limit = "the cost cap or `max_output_tokens`" if self.model.thinks else "`max_output_tokens`"
        advice = f"It ran out of tokens: raise {limit}." if reply.cut_short else "Try another model."
        raise IrisError(
            f"{self.name} gave no usable JSON, even on a retry. {advice}", reason="malformed_judge_response"
        )

    def _past_rate_limits(self, sdk: Any, send: Callable[[], _Reply], deadline: float) -> _Reply:
        """A request turned away with 429 is not billed, so these retries are free."""
        for retry in range(_RATE_LIMIT_RETRIES):
            try:
                return before(deadline, send)
            except sdk.RateLimitError as error:
                asked = error.response.headers.get("retry-after", "")
                wait_s = float(asked) if asked.replace(".", "", 1).isdecimal() else 0.5 * 2**retry
                if time.monotonic() + wait_s >= deadline:
                    raise
                time.sleep(wait_s)
        return before(deadline, send)

    def _price(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.model.input_price + output_tokens * self.model.output_price) / 1e6

    def _charge(self, bill: Bill, input_tokens: int, output_tokens: int) -> None:
        bill.input_tokens += input_tokens
        bill.output_tokens += output_tokens
        bill.cost_usd = round(self._price(bill.input_tokens, bill.output_tokens), 9)

    def _client(self) -> tuple[Any, Any]:
        def variable(suffix: str) -> str | None:
            name = f"{self.provider.upper()}_{suffix}"
            return os.environ.get(f"IRIS_{name}") or os.environ.get(name)

        base_url = self.model.base_url or variable("BASE_URL")
        if self.model.api_key_env:
            key = os.environ.get(self.model.api_key_env)
        elif self.model.base_url:
            key = "none"  # A provider's key never goes to a model's own server.
        else:
            key = variable("API_KEY") or ("none" if base_url else None)
        if not key:
            name = self.model.api_key_env or f"IRIS_{self.provider.upper()}_API_KEY"
            raise UsageError(f"{self.name} needs a key. Set {name}.", reason="missing_api_key")
        try:
            sdk = importlib.import_module(self.provider)
        except ImportError:
            raise missing_extra("The LLM judge") from None
        kind = sdk.Anthropic if self.provider == "anthropic" else sdk.OpenAI
        client = kind(api_key=key.strip(), base_url=base_url, max_retries=0, timeout=self.timeout_ms / 1000)
        # The SDKs load these on first use, which should not count against the timeout.
        _ = client.messages if self.provider == "anthropic" else client.chat.completions
        return sdk, client

    def _send_anthropic(self, client: Any, question: Question) -> _Reply:
        output: dict[str, Any] = {"effort": self.model.effort} if self.model.effort else {}
        if self.model.takes_schema:
            output["format"] = {"type": "json_schema", "schema": question.schema}
        message = client.messages.create(
            model=self.name,
            max_tokens=self.max_output_tokens,
            system=question.instructions,
            messages=[{"role": "user", "content": _material(question)}],
            # The SDK has no argument for it, since the newer models refuse one. The API's range ends at 1.
            extra_body={"temperature": min(self.temperature, 1)} if self.model.takes_temperature else None,
            **({"output_config": output} if output else {}),
        )
        text = "".join(block.text for block in message.content or () if block.type == "text")
        tokens = getattr(message.usage, "input_tokens", None), getattr(message.usage, "output_tokens", None)
        return _Reply(text, message.stop_reason == "refusal", message.stop_reason == "max_tokens", *tokens, message.id)

    def _send_openai(self, client: Any, question: Question) -> _Reply:
        options: dict[str, Any] = {"temperature": self.temperature} if self.model.takes_temperature else {}
        if self.model.effort:
            options["reasoning_effort"] = self.model.effort
        if self.model.takes_schema:
            schema = {"name": "verdict", "strict": True, "schema": question.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        completion = client.chat.completions.create(
            model=self.name,
            max_completion_tokens=self.max_output_tokens,
            messages=[
                {"role": "system", "content": question.instructions},
                {"role": "user", "content": _material(question)},
            ],
            **options,
        )
        choice, usage = completion.choices[0], completion.usage
        refused = bool(choice.message.refusal) or choice.finish_reason == "content_filter"
        tokens = getattr(usage, "prompt_tokens", None), getattr(usage, "completion_tokens", None)
        return _Reply(
            str(choice.message.content or ""), refused, choice.finish_reason == "length", *tokens, completion.id
        )

    def _explain(self, error: Any, client: Any) -> IrisError:
        status = getattr(error, "status_code", None)
        if status is None:
            return IrisError(f"{self.name} cannot be reached at {client.base_url.host}.", reason="judge_unreachable")
        if status in (401, 403):
            # The provider's own words may quote the key.
            return IrisError(f"The key for {self.name} was refused (HTTP {status}). Check it.", reason="auth")
        if status == 429:
            return IrisError(f"{self.name} is rate limited (HTTP 429). Try again later.", reason="rate_limit")
        said = quoted(str(error.message).replace(client.api_key, "<key>"), 300)
        reason = "server_error" if status >= 500 else "bad_request"
        return IrisError(f"{self.name} answered HTTP {status}: {said}", reason=reason)


def object_schema(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


# A list, because Anthropic's structured output has no numeric ranges.
ZERO_TO_ONE = {"type": "number", "enum": [tenth / 10 for tenth in range(11)]}


def _material(question: Question) -> str:
    return json.dumps(question.material, ensure_ascii=False, indent=0).encode(errors="replace").decode()


def _parse(text: str, shape: type[T]) -> T | None:
    """The last object of the right shape: models wrap JSON in fences or prose, and may quote the material first."""
    answer, at = None, text.find("{")
    while at >= 0:
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(text, at)
            answer = shape.model_validate(value, strict=True)
        except (ValueError, ValidationError, RecursionError):
            end = at + 1
        at = text.find("{", end)
    return answer
