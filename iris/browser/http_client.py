"""Requests with no page, through Playwright's own client: with the browser's proxy, certificates and credentials."""

from __future__ import annotations

import contextlib
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Error

from iris.browser.drivers import Driver
from iris.browser.options import ContextOptions
from iris.errors import IrisError
from iris.port import Json

OPTIONS = ("client_certificates", "extra_http_headers", "http_credentials", "ignore_https_errors", "proxy")


class HttpClient:
    """It has cookies of its own. It follows no redirect, and sends nothing twice."""

    def __init__(self, driver: Driver, context: Any, options: ContextOptions) -> None:
        self._driver, self._context, self._options = driver, context, options

    async def send(
        self, method: str, url: str, headers: dict[str, str], body: bytes, timeout_ms: float
    ) -> tuple[int, list[dict[str, str]], bytes]:
        """The status, the headers and the body. Raises IrisError if no whole answer came."""
        sent = {"method": method, "headers": headers | self._options.headers_for(url), "data": body or None}
        try:
            answer = await self._driver.result(
                self._context.fetch(url, **sent, max_redirects=0, max_retries=0, timeout=timeout_ms)
            )
            return answer.status, answer.headers_array, await self._driver.result(answer.body())
        except Error as error:  # Its further lines list the request's headers.
            cause = error.message.splitlines()[0].partition(": ")[2].rstrip(".")
            raise IrisError(cause, reason="request_timeout" if "Timeout" in cause else "navigation_failed") from None

    async def cookies(self, url: str) -> dict[str, str]:
        host = f".{urlsplit(url).hostname}"
        held: list[Json] = (await self._driver.result(self._context.storage_state()))["cookies"]
        return {each["name"]: each["value"] for each in held if host.endswith(f".{each['domain'].lstrip('.')}")}

    async def close(self) -> None:
        with contextlib.suppress(Error):
            await self._driver.result(self._context.dispose())
