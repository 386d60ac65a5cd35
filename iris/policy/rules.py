"""The operator's policy, as plain decisions. It never fails open, and nothing at run time can change it."""

from __future__ import annotations

import json
import os
import re
import unicodedata
from pathlib import Path
from urllib.parse import urlsplit

from iris.errors import Refusal
from iris.frozen import Frozen
from iris.lessons.parameters import secret_variable
from iris.mapper.elements import MappedElement
from iris.remedies import Remedy
from iris.settings import Policy, SecretBinding, Settings
from iris.text import quoted
from iris.urls import globbed, origin_in, origin_of, site_address

_BLANK = re.compile(r"about:(blank|srcdoc)([?#]|$)")


class Approval(Frozen):
    """A question for a person. Only an answer of True lets the thing happen."""

    element: str
    page_url: str
    method: str | None = None
    url: str | None = None
    body: str | None = None
    digest: str | None = None
    """Equal for requests that say the same, but for tokens and timestamps."""
    task: str | None = None
    """What a `hand_over` step wants done. True then says that it is."""

    def __str__(self) -> str:
        if self.task is not None:
            return (
                f"Iris is waiting on {quoted(self.page_url, 200)} for you to do this: {quoted(self.task, 500)}. Done?"
            )
        if self.url is None:
            return f"Iris is about to use {self.element} on {quoted(self.page_url, 200)}. Allow it?"
        body = f" with {quoted(self.body, 300)}" if self.body else ""
        source = f"{self.element} on" if self.element else "A script on"
        request = f"{self.method} {quoted(self.url, 300)}{body}"
        return f"{source} {quoted(self.page_url, 200)} is about to send {request}. Allow it?"


def denied(detail: str, lines: str = "") -> Refusal:
    """`lines` are those of `iris.toml` that would allow it."""
    remedies = [Remedy("edit_policy", lines)] if lines else []
    return Refusal("policy_denied", f"{detail}. Only the operator can change that, in iris.toml", remedies=remedies)


def toml(key: str, value: object, table: str = "policy") -> str:
    return f"[{table}]\n{key} = {json.dumps(value, ensure_ascii=False)}"


def allow_origin(policy: Policy, url: str) -> str:
    return toml("allow_origins", [*(policy.allow_origins or ()), site_address(url)])


def allow_write(policy: Policy, url: str) -> str:
    return toml("allow_writes", [*policy.allow_writes, site_address(url) + urlsplit(url).path[:200]])


def _plain(name: str) -> str:
    """A name as it is read, without the characters that draw nothing."""
    shown = "".join(char for char in unicodedata.normalize("NFKC", name) if unicodedata.category(char) != "Cf")
    return " ".join(shown.split())


def _real(path: Path) -> Path:
    try:
        return path.expanduser().resolve()
    except (OSError, RuntimeError, ValueError):
        raise Refusal("file_error", f"{quoted(str(path), 200)} is not a path that can be followed") from None


class Rules:
    """`untrusted` is for a caller that is a model: files and unbound secrets are then refused by default."""

    def __init__(self, settings: Settings, *, untrusted: bool = False) -> None:
        self._settings, self.policy, self.untrusted = settings, settings.policy, untrusted

    @property
    def watches_requests(self) -> bool:
        return self.policy.allow_origins is not None or bool(self.policy.confirm_writes) or self.policy.read_only

    def allows_origin(self, url: str) -> bool:
        if origin_of(url) == "file:":
            default = not self.untrusted and self.policy.allow_origins is None
            return default if self.policy.allow_file_urls is None else self.policy.allow_file_urls
        origins = self.policy.allow_origins
        return origins is None or bool(_BLANK.match(url)) or origin_in(url, origins)

    def check_url(self, url: str) -> None:
        scheme = origin_of(url).partition(":")[0]
        if scheme == "javascript":
            raise Refusal("bad_url", "a `javascript:` URL is a script", remedies=[Remedy("use_evaluate")])
        if self.untrusted and scheme not in ("http", "https", "data", "file") and not _BLANK.match(url):
            raise denied(f"the policy does not allow `{scheme}:` URLs")
        if not self.allows_origin(url):
            rule = "allow_file_urls" if scheme == "file" else "allow_origins"
            raise denied(
                f"the policy's `{rule}` does not allow {quoted(url, 200)}",
                toml(rule, True) if scheme == "file" else allow_origin(self.policy, url),
            )

    def element_rule(self, element: MappedElement) -> str | None:
        """Either "deny" or "confirm" if a rule names the element, by its name or by its visible text."""
        names = [_plain(text) for text in (element.name, element.text) if text]
        for rule, patterns in (("deny", self.policy.deny_elements), ("confirm", self.policy.confirm_elements)):
            if any(globbed(name, _plain(pattern)) for pattern in patterns for name in names):
                return rule
        return None

    def without_denying(self, element: MappedElement) -> str:
        names = [_plain(text) for text in (element.name, element.text) if text]
        others = [rule for rule in self.policy.deny_elements if not any(globbed(name, _plain(rule)) for name in names)]
        return toml("deny_elements", others)

    def _bindings(self, name: str) -> list[SecretBinding]:
        """A lesson may spell the name otherwise and still be given the same variable, so that is what counts."""
        variable = secret_variable(name)
        if name in self._settings.secrets and self._settings.secrets[name].origins is not None:
            return [self._settings.secrets[name]]
        secrets = self._settings.secrets.items()
        return [bound for known, bound in secrets if variable in (secret_variable(known), bound.env)]

    def check_secret(self, name: str, url: str, *, from_environment: bool) -> None:
        lists = [binding.origins for binding in self._bindings(name) if binding.origins is not None]
        for origins in lists:
            if not origin_in(url, origins):
                place = quoted(url, 120) if url else "this use"
                raise denied(
                    f"the secret `{name}` is bound to {', '.join(origins) or 'no site'}, not to {place}",
                    self._binding(name, [*origins], url),
                )
        if not lists and self.untrusted and from_environment:
            raise denied(
                f"the secret `{name}` is bound to no origin; it needs `origins` under [secrets.{name}]",
                self._binding(name, [], url),
            )

    def _binding(self, name: str, origins: list[str], url: str) -> str:
        table = f"secrets.{name if re.fullmatch(r'[A-Za-z0-9_-]+', name) else json.dumps(name)}"
        return toml("origins", [*origins, site_address(url)], table) if url.startswith("http") else ""

    def _upload_dir(self, text: str) -> str:
        return toml("upload_dirs", [*map(str, self.policy.upload_dirs or ()), os.path.dirname(text[:200]) or "."])

    def upload_path(self, text: str) -> Path:
        folders = self.policy.upload_dirs
        if self.policy.read_only:
            raise denied("the policy is read-only, so nothing is uploaded", toml("read_only", False))
        if folders is None and self.untrusted:
            raise denied("the policy names no `upload_dirs`, so nothing is uploaded", self._upload_dir(text))
        roots = [_real(self._settings.path(folder)) for folder in folders or ()]
        given = os.path.expanduser(text)
        places = [_real(root / given) for root in (Path.cwd(), self._settings.project_dir, *roots)]
        allowed = [place for place in places if folders is None or any(map(place.is_relative_to, roots))]
        if path := next((place for place in allowed if os.path.isfile(place)), None):
            return path
        # Whether a file outside the folders exists is not the caller's to learn.
        if not allowed:
            raise denied(f"{quoted(text, 200)} is outside the policy's `upload_dirs`", self._upload_dir(text))
        if places[0] not in allowed:
            raise denied(f"there is no file {quoted(text, 200)} inside the policy's `upload_dirs`")
        raise Refusal("file_not_found", f"there is no file {quoted(text, 200)}")

    def output_path(self, text: str, *, download: bool = False) -> Path:
        """Where a download or a screenshot may be saved."""
        folder, given = _real(self._settings.download_folder), Path(os.path.expanduser(text))
        if self.policy.download_dir is None and not self.untrusted:
            path = folder / given if download and given.name == text else given.absolute()
        elif not (path := _real(folder / given)).is_relative_to(folder):
            raise denied(
                f"{quoted(text, 200)} is outside the policy's `download_dir`",
                toml("download_dir", str(given.parent)[:200]),
            )
        if "iris.toml" in (path.name.casefold(), _real(path).name.casefold()):
            raise Refusal("policy_denied", "`iris.toml` holds the policy, and Iris never writes one")
        return path
