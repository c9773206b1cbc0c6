"""Calls the API of Gitea and Forgejo over HTTP."""

import contextlib
import json
import time
from collections.abc import Mapping

from forge_tui.hosting.api import Api, ApiReply, Json
from forge_tui.hosting.errors import HostError
from forge_tui.hosting.tokens import site_variable


class HttpApi(Api):
    page_size: Mapping[str, int] = {"limit": 50}

    def __init__(self, site: str, token: str, variable: str, timeout: float) -> None:
        advice = (
            f"Set {variable} to a token with the scopes write:repository, read:issue and read:user "
            "(and write:issue, for a trigger's comments), "
            f"and {site_variable(variable)} to {site}."
        )
        super().__init__(site, token, advice, timeout)

    def get_public(self, path: str) -> Json:
        reply = self._request("GET", f"{self.site}/{path}", None, {})
        if reply.status == 429 or reply.status >= 500:
            raise self._refusal(f"GET {path}", reply, "no page")
        with contextlib.suppress(ValueError):
            return json.loads(reply.body) if reply.status == 200 else None
        return None

    def _send(self, method: str, path: str, body: bytes | None, headers: Mapping[str, str]) -> ApiReply:
        if not self._token:
            raise HostError(f"No token is meant for {self.site}. {self._login_advice}")
        own = {"Authorization": f"token {self._token}", "Content-Type": "application/json"}
        return self._request(method, f"{self.site}/api/v1/{path}", body, {**own, **headers})

    def _request(self, method: str, url: str, body: bytes | None, headers: Mapping[str, str]) -> ApiReply:
        import httpx

        deadline, content = time.monotonic() + self._timeout, bytearray()
        secure = self.site.startswith("https:")
        try:
            with httpx.stream(
                method,
                url,
                content=body,
                headers=headers,
                timeout=self._timeout,
                follow_redirects=False,
                # Over plain HTTP, a proxy from the environment would read the token.
                trust_env=secure,
            ) as response:
                # httpx's own time-out starts again with every byte.
                for chunk in response.iter_bytes():
                    content += chunk
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("too slow")
        except httpx.TimeoutException:
            raise self._unreachable(f"timed out after {self._timeout:g} s") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            raise self._unreachable(str(error) or type(error).__name__) from None
        return ApiReply(response.status_code, dict(response.headers), content.decode(errors="replace"))
