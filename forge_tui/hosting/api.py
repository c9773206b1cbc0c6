"""Calls a host's JSON API over any transport, and handles its pages, error statuses and rate limits."""

import contextlib
import json
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlencode

from forge_tui.hosting.errors import HostError, without_tokens
from forge_tui.hosting.reply_cache import ApiReply as ApiReply
from forge_tui.hosting.reply_cache import ReplyCache
from forge_tui.text import one_line

Json = Any
_MOST_PAGES = 1000
_LONGEST_WAIT = 24 * 3600.0
_UNCHANGED = 304
_REPLIES = ReplyCache(4_000_000)
"""Shared by all clients, because each poll makes a new one."""


class Api(ABC):
    page_size: Mapping[str, int]

    def __init__(self, site: str, token: str, login_advice: str, timeout: float) -> None:
        self.site = site
        self._token = token
        self._login_advice = login_advice
        self._timeout = timeout

    @abstractmethod
    def _send(self, method: str, path: str, body: bytes | None, headers: Mapping[str, str]) -> ApiReply: ...

    def hide(self, text: str) -> str:
        return without_tokens(text, (self._token,))

    def get(self, path: str) -> Json:
        return self._call("GET", path)[0]

    def get_public(self, path: str) -> Json:
        """Fetch JSON from the host's web site, as a visitor. None if a visitor is not shown it."""
        return None

    def post(self, path: str, body: Json) -> Json:
        return self._call("POST", path, json.dumps(body).encode())[0]

    def patch(self, path: str, body: Json) -> Json:
        return self._call("PATCH", path, json.dumps(body).encode())[0]

    def pages(
        self, path: str, *, under: str | None = None, enough: int | None = None, **query: str
    ) -> list[Json]:
        """Fetch every row of a list, or pages until there are `enough` rows.

        Pages go by number, because a link might lead to another host.
        """
        rows: dict[object, Json] = {}
        for page in range(1, _MOST_PAGES + 1):
            address = f"{path}?{urlencode({**query, **self.page_size, 'page': page})}"
            data, headers = self._call("GET", address)
            before, found = len(rows), (data[under] if under else data) or ()
            for row in found:
                rows[row.get("id") or row["sha"]] = row
            # Some of Gitea's lists give a total and no link.
            counted_more = before < len(rows) < int(headers.get("x-total-count", 0))
            if not counted_more and 'rel="next"' not in headers.get("link", ""):
                if len(found) in self.page_size.values():
                    # A full last page keeps its ETag when another page comes to follow it.
                    _REPLIES.take(self._key(address))
                return list(rows.values())
            if enough and len(rows) >= enough:
                return list(rows.values())
        raise HostError(f"{self.site} gave more than {_MOST_PAGES} pages of {path}. Look at it on the host.")

    def _call(self, method: str, path: str, body: bytes | None = None) -> tuple[Json, Mapping[str, str]]:
        reply = self._get_if_changed(path) if method == "GET" else self._send(method, path, body, {})
        text, what = self.hide(reply.body), f"{method} {path.partition('?')[0]}"
        if not 200 <= reply.status < 300:
            raise self._refusal(what, reply, _reason(text))
        try:
            return json.loads(text or "null"), reply.headers
        except ValueError:
            message = f"{self.site} answered {what} with something that is not JSON. Check the host's URL."
            raise HostError(message, retryable=True) from None

    def _get_if_changed(self, path: str) -> ApiReply:
        known = _REPLIES.take(self._key(path))
        reply = self._send("GET", path, None, {"If-None-Match": known.headers["etag"]} if known else {})
        if known and reply.status == _UNCHANGED:
            reply = known
        if reply.status == 200 and "etag" in reply.headers:
            _REPLIES.keep(self._key(path), reply)
        return reply

    def _key(self, path: str) -> tuple[str, str, str]:
        return self.site, self._token, path

    def _refusal(self, what: str, reply: ApiReply, reason: str) -> HostError:
        status, wait = reply.status, _retry_after(reply.headers)
        limited = status == 429 or (status == 403 and (wait is not None or "rate limit" in reason.lower()))
        retryable = limited or status == 408 or status >= 500
        if limited:
            wait = 60 if wait is None else wait
            advice = f"This is a rate limit; try again in {wait:.0f} s."
        elif retryable:
            advice = "Try again later."
        elif status in (401, 403):
            advice = self._login_advice
        elif status < 400:
            advice = "The repository has moved. Update the remote's URL, or [hosting]."
        elif status == 404:
            advice = "Check that it exists, and that your token may see it."
        else:
            advice = "Correct that and try again."
        return HostError(
            f"{self.site} answered {what} with {status}: {reason}. {advice}",
            retryable=retryable,
            retry_after=wait if retryable else None,
            status=status,
        )

    def _unreachable(self, reason: str) -> HostError:
        reason = one_line(self.hide(reason), 400).rstrip(".")
        return HostError(f"No answer from {self.site}: {reason}. Check the connection.", retryable=True)


def _reason(text: str) -> str:
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        data = json.loads(text)
        details = (
            row if isinstance(row, str) else row.get("message") or f"{row.get('field')} {row.get('code')}"
            for row in data.get("errors") or ()
        )
        text = "; ".join((data["message"], *details))
    return one_line(text, 400).rstrip(".") or "no reason given"


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        if value := headers.get("retry-after"):
            wait = int(value) if value.isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
        elif headers.get("x-ratelimit-remaining") == "0":
            wait = int(headers["x-ratelimit-reset"]) - time.time()
        else:
            return None
    except (ValueError, KeyError, OverflowError):
        return None
    return min(max(wait, 1.0), _LONGEST_WAIT)
