"""Turn the browser options into what Playwright takes. A secret that is bound to origins is sent only to those."""

from __future__ import annotations

import base64
import contextlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from iris.browser_options import Certificate, Credentials, Proxy
from iris.errors import IrisError, UsageError
from iris.lessons.parameters import names_in, pieces, secret_value, secret_variable, secret_variables
from iris.masking import names_a_secret
from iris.port import Channel, Json
from iris.settings import Settings
from iris.text import did_you_mean, quoted, similar
from iris.urls import origin_in, origin_of, site_address

_TIMEOUT_MS = 5_000
_FILLED_APART = {"proxy", "extra_http_headers", "http_credentials", "client_certificates", "device"}


def _bad(option: str, problem: str) -> UsageError:
    return UsageError(f"Browser option `{option}`: {problem}.", reason="bad_setting")


@dataclass(frozen=True)
class _BoundHeader:
    name: str
    value: str
    origins: list[tuple[str, ...]]
    """Of each secret in it."""


class ContextOptions:
    """Raises UsageError, before any browser starts."""

    def __init__(self, settings: Settings) -> None:
        self._settings, given = settings, settings.browser
        self.secrets: list[str] = []
        """What must be masked."""
        self.bound_headers: list[_BoundHeader] = []
        plain = given.model_dump(mode="json", exclude_none=True, exclude=_FILLED_APART)
        self._options = options = {
            name: self._fill(name, value) if isinstance(value, str) else value for name, value in plain.items()
        }
        if self._origins(given.user_agent or "", given.locale or ""):
            raise _bad("user_agent", "every site is told it, so it cannot hold a secret that is bound to origins")
        if given.proxy:
            options["proxy"] = self._proxy(given.proxy)
        if given.extra_http_headers:
            options["extra_http_headers"] = self._headers(given.extra_http_headers)
        if given.http_credentials:
            logins = [login for each in given.http_credentials for login in self._logins(each)]
            options["http_credentials"] = logins[0] if len(logins) == 1 else logins
        if given.client_certificates:
            options["client_certificates"] = [self._certificate(each) for each in given.client_certificates]

    def for_playwright(self, devices: Mapping[str, Json]) -> Json:
        """The keywords of `new_context`. An option that is given wins over the device's."""
        device = self._settings.browser.device
        if device is None:
            return dict(self._options)
        known = {name.casefold(): preset for name, preset in devices.items()}
        if device.casefold() not in known:
            hint = did_you_mean(similar(device, devices, most=3), quoted) or 'Name one such as "Pixel 7".'
            raise UsageError(f"Playwright has no device {quoted(device)}. {hint}", reason="bad_setting")
        preset = {name: value for name, value in known[device.casefold()].items() if name != "default_browser_type"}
        return {**preset, **self._options}

    def _fill(self, option: str, template: str) -> str:
        return "".join(plain + (self._secret(option, name) if name else "") for plain, name in pieces(template))

    def _secret(self, option: str, name: str) -> str:
        if not (value := secret_value(name, self._settings)):
            variable = secret_variables(name, self._settings)[0]
            raise _bad(option, f"it names the secret `{name}`, which has no value. Set {variable}")
        self.secrets.append(value)
        return value

    def _filled(self, option: str, table: Proxy | Credentials | Certificate) -> dict[str, Any]:
        fields = table.model_dump(exclude_none=True)
        return {name: self._fill(option, value) if isinstance(value, str) else value for name, value in fields.items()}

    def _origins(self, *templates: str) -> list[tuple[str, ...]]:
        """The origins of each bound secret in these. A binding follows its variable, however the name is spelt."""
        variables = {secret_variable(name) for template in templates for name in names_in(template)}
        return [
            binding.origins
            for name, binding in self._settings.secrets.items()
            if binding.origins is not None and variables & {secret_variable(name), binding.env}
        ]

    def _refuse_unbound(self, option: str, *templates: str) -> None:
        for name in (name for template in templates for name in names_in(template)):
            if not self._origins(f"{{{{{name}}}}}"):
                raise _bad(option, f"any site could get the secret `{name}`. Give it `origins` under [secrets.{name}]")

    def _hide_login(self, login: Json) -> None:
        if password := login.get("password"):
            self.secrets += [password, base64.b64encode(f"{login.get('username', '')}:{password}".encode()).decode()]

    def _proxy(self, given: Proxy) -> Json:
        proxy = self._filled("proxy", given)
        try:
            address = urlsplit(proxy["server"] if "://" in proxy["server"] else f"http://{proxy['server']}")
            usable = address.hostname and address.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise _bad("proxy", '`server` must be like "http://proxy.example:3128"')
        if address.username:  # Playwright would drop them.
            proxy = {"username": unquote(address.username), "password": unquote(address.password or ""), **proxy}
            proxy["server"] = f"{address.scheme}://{address.netloc.rpartition('@')[2]}"
        self._hide_login(proxy)
        return proxy

    def _headers(self, given: dict[str, str]) -> dict[str, str]:
        everywhere = {}
        for name, template in given.items():
            self._refuse_unbound("extra_http_headers", template)
            value = self._fill("extra_http_headers", template).strip()
            if re.search(r"[\0\r\n]", value):
                raise _bad("extra_http_headers", f"the value of {name} has a line break in it")
            if names_a_secret(name) or name.lower().endswith(("authorization", "cookie")):
                self.secrets.append(value.rpartition(" ")[2])
            if origins := self._origins(template):
                self.bound_headers.append(_BoundHeader(name, value, origins))
            else:
                everywhere[name] = value
        return everywhere

    def _logins(self, given: Credentials) -> list[Json]:
        login, bound = self._filled("http_credentials", given), self._origins(given.username, given.password)
        self._hide_login(login)
        if not given.origin and not bound:
            self._refuse_unbound("http_credentials", given.username, given.password)
            return [login]
        origins = [login["origin"]] if given.origin else [origin for origin in bound[0] if "*" not in origin]
        if not origins or not all(re.match(r"https?://[^*]+$", origin_of(origin)) for origin in origins):
            raise _bad("http_credentials", 'give one site as `origin`, such as "https://shop.example"')
        for origin in origins:
            if not all(origin_in(origin, allowed) for allowed in bound):
                raise _bad("http_credentials", f"its secret is not bound to {quoted(origin)}")
        # Playwright compares the text of origins, as a browser writes them.
        return [{**login, "origin": site_address(origin)} for origin in origins]

    def _certificate(self, given: Certificate) -> Json:
        certificate = self._filled("client_certificates", given)
        self.secrets += filter(None, [certificate.get("passphrase")])
        for name in certificate.keys() & {"cert", "key"}:
            certificate[name] = certificate[name].encode()
        for name in certificate.keys() & {"certPath", "keyPath", "pfxPath"}:
            certificate[name] = path = self._settings.path(certificate[name])
            if not (os.path.isfile(path) and os.access(path, os.R_OK)):
                raise _bad("client_certificates", f"there is no file {path} that can be read")
        return certificate

    def headers_for(self, url: str) -> dict[str, str]:
        """Those whose secrets are bound to its origin."""
        bound = (header for header in self.bound_headers if all(origin_in(url, each) for each in header.origins))
        return {header.name.lower(): header.value for header in bound}

    async def send_bound_headers(self, browser: Channel) -> None:
        """Playwright's headers, and those of its routes, follow a redirect to any site. These are added hop by hop."""

        async def add(event: Json) -> None:
            request = event["request"]
            headers = {name.lower(): value for name, value in request["headers"].items()} | self.headers_for(
                request["url"]
            )
            with contextlib.suppress(IrisError):  # The page gave the request up.
                answer = {
                    "requestId": event["requestId"],
                    "headers": [{"name": n, "value": v} for n, v in headers.items()],
                }
                await browser.send("Fetch.continueRequest", answer, timeout_ms=_TIMEOUT_MS)

        sites = {origin_of(each).rpartition(":")[0] for header in self.bound_headers for each in header.origins[0]}
        browser.serve("Fetch.requestPaused", add)
        patterns = [{"urlPattern": f"{site}*"} for site in sorted(sites)]
        await browser.send("Fetch.enable", {"patterns": patterns}, timeout_ms=_TIMEOUT_MS)
