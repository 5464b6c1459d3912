"""A gallery that `faceveil serve --gallery` keeps."""

import logging
import os
import time
from base64 import urlsafe_b64encode
from collections.abc import Sequence
from dataclasses import asdict
from json import dumps
from typing import Any, TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError

from faceveil.core.errors import FaceveilError, UsageError
from faceveil.matching.records import Entry, Found, Page, Person, Rivalry, Stamp, Summary

log = logging.getLogger(__name__)

Answer = TypeVar("Answer")
_TIMEOUT = httpx.Timeout(300, connect=10)
_TRIES_WHEN_BUSY = 30
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def _plain(value: Any) -> Any:
    return urlsafe_b64encode(value).decode() if isinstance(value, bytes) else asdict(value)


class RemoteGallery:
    """See `Keeper`. Every request passes through `_call`, and holds only that module's records."""

    def __init__(self, url: str) -> None:
        self.name = url
        token = os.environ.get("FACEVEIL_TOKEN", "").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise UsageError("needs a token. Set FACEVEIL_TOKEN to the server's.", url)
        try:
            base = httpx.URL(url.rstrip("/").removesuffix("/v1/gallery"))
        except httpx.InvalidURL as error:
            raise UsageError(f"is no valid URL ({error}). Correct it.", url) from error
        if base.scheme == "http" and base.host not in _LOOPBACK:
            log.warning("%s is not encrypted, so the token can be read on the way. Use https.", url)
        self._client = httpx.Client(
            base_url=base,
            headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            timeout=_TIMEOUT,
            trust_env=base.scheme == "https",  # A proxy could read the token of plain HTTP.
        )

    def summary(self) -> Summary:
        return self._call("", Summary)

    def create(self, stamp: Stamp) -> Stamp:
        return self._call("/create", Stamp, stamp=stamp)

    def add(self, stamp: Stamp, entries: Sequence[Entry]) -> int:
        return self._call("/add", int, stamp=stamp, entries=entries)

    def search(self, stamp: Stamp, templates: Sequence[bytes], top: int) -> Found:
        found = self._call("/search", Found, stamp=stamp, templates=templates, top=top)
        if len(found.hits) != len(templates):
            raise self._foreign()
        return found

    def people(self, stamp: Stamp) -> list[Person]:
        return self._call("/people", list[Person], stamp=stamp)

    def remove(self, stamp: Stamp, labels: Sequence[bytes]) -> int:
        return self._call("/remove", int, stamp=stamp, labels=labels)

    def calibrate(self, stamp: Stamp, rivalry: Rivalry | None) -> None:
        self._call("/calibrate", type(None), stamp=stamp, rivalry=rivalry)

    def page(self, stamp: Stamp, after: int) -> Page:
        return self._call("/page", Page, stamp=stamp, after=after)

    def stage(self, stamp: Stamp, run: str, entries: Sequence[Entry]) -> None:
        self._call("/stage", type(None), stamp=stamp, run=run, entries=entries)

    def swap(self, stamp: Stamp, run: str, revision: str, key: str) -> None:
        self._call("/swap", type(None), stamp=stamp, run=run, revision=revision, key=key)

    def _call(self, route: str, answer: type[Answer], **fields: Any) -> Answer:
        if "stamp" in fields and fields["stamp"].key is None:
            raise UsageError("is a server, which is sent only keyed templates.", self.name)
        method, body = ("POST", dumps(fields, default=_plain)) if fields else ("GET", None)
        for _ in range(_TRIES_WHEN_BUSY):
            try:
                response = self._client.request(method, f"/v1/gallery{route}", content=body)
            except httpx.HTTPError as error:
                problem = f"does not answer ({error}). Check the URL, and that the server runs."
                raise FaceveilError(problem, self.name) from error
            if response.status_code != httpx.codes.TOO_MANY_REQUESTS:
                break
            time.sleep(1)
        if not response.is_success:
            raise self._refusal(response)
        try:
            return TypeAdapter(answer).validate_json(response.content)
        except ValidationError:
            raise self._foreign() from None

    def _refusal(self, response: httpx.Response) -> FaceveilError:
        if response.status_code == httpx.codes.UNAUTHORIZED:
            problem = "refused the token (401). Set FACEVEIL_TOKEN to the server's."
            return UsageError(problem, self.name)
        if response.status_code == httpx.codes.NOT_FOUND:
            return self._foreign()
        try:
            detail = str(response.json()["detail"])
        except (ValueError, KeyError, TypeError):
            detail = response.reason_phrase
        return FaceveilError(f"answered {response.status_code}: {detail[:300]}", self.name)

    def _foreign(self) -> UsageError:
        problem = "serves no gallery. Give the URL of `faceveil serve --gallery FILE`."
        return UsageError(problem, self.name)
