"""Publishes one message to the ntfy server. All of it travels as JSON, so no text can become a header."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus

from forge_tui.notify.notice import TRY_LATER, Notice, NoticeKind, Receipt
from forge_tui.notify.phone.settings import Phone

OUR_TAG = "forge-tui"
"""Marks what any project publishes, which is never read as an answer."""
PROBE = "forge-tui tests whether buttons can post here"
MOST_BYTES = 3000
"""ntfy takes 4,096 bytes of text in 8,192 of JSON, and push services take 4,000 with the buttons."""

Action = Mapping[str, object]
_COPY = "copy"
_ADVICE: Mapping[int, str] = {
    HTTPStatus.UNAUTHORIZED: "The server does not know the token.",
    HTTPStatus.FORBIDDEN: 'It needs a token that may read and write the topic, and read its "-answers".',
}
_WRONG_ADDRESS = 'Check that "server" is the address of an ntfy server, with the right one of http and https.'


def post_button(phone: Phone, label: str, code: str) -> Action:
    return {
        "action": "http",
        "label": label,
        "method": "POST",
        "url": f"{phone.server}/{phone.answers_topic}",
        "headers": authorization(phone.button_token),
        "body": code,
        "clear": True,
    }


def copy_button(label: str, text: str) -> Action:
    return {"action": _COPY, "label": label, "value": text}


def authorization(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}


def publish(phone: Phone, notice: Notice, deadline: float, actions: Sequence[Action] = ()) -> Receipt:
    if phone.lacks_token:
        return Receipt(False, f"the variable {phone.token_env} is not set")
    message = {
        "topic": phone.topic,
        "title": notice.subject,
        "message": shortened(notice.body or notice.title, MOST_BYTES),
        "tags": [OUR_TAG],
        "priority": 4 if notice.kind is NoticeKind.NEEDS_YOU else 3,
        "actions": actions,
    }
    status = _post(phone.server, phone.token, json.dumps(message, ensure_ascii=False), deadline)
    older = [action for action in actions if action["action"] != _COPY]
    if status == HTTPStatus.BAD_REQUEST and len(older) < len(actions):
        return publish(phone, notice, deadline, older)  # An older server knows no button that copies.
    return _receipt(status)


def try_buttons(phone: Phone, deadline: float) -> Receipt:
    """Post as a button would, with nothing that answers a gate."""
    status = _post(f"{phone.server}/{phone.answers_topic}", phone.button_token, PROBE, deadline)
    advice = 'Let everyone write to the topic whose name ends in "-answers", or set button_token.'
    return (
        Receipt(False, f"HTTP {status}. {advice}", True)
        if status == HTTPStatus.FORBIDDEN
        else _receipt(status)
    )


def explained(status: int) -> str:
    """An HTTP status, with what to do about one that will not pass by itself."""
    advice = _ADVICE.get(status, _WRONG_ADDRESS)
    return f"HTTP {status}. {advice}" if _is_lasting(status) else f"HTTP {status}"


def may_use_proxy(url: str) -> bool:
    """Over plain HTTP, a proxy from the environment would read the token and the buttons."""
    return url.startswith("https:")


def shortened(text: str, most_bytes: int) -> str:
    raw = text.encode()
    return text if len(raw) <= most_bytes else raw[: most_bytes - 3].decode(errors="ignore") + "…"


def _post(url: str, token: str, body: str, deadline: float) -> int | str:
    """The status, or the name of the error. The server's own words would repeat the message's secrets."""
    import httpx

    try:
        with httpx.stream(
            "POST",
            url,
            content=body,
            headers=authorization(token),
            timeout=deadline,
            trust_env=may_use_proxy(url),
        ) as reply:
            if reply.is_success:
                reply.read()  # ntfy caches a message before it ends its reply.
            return reply.status_code
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        return type(error).__name__


def _receipt(status: int | str) -> Receipt:
    if isinstance(status, str):
        return Receipt(False, f"not reached ({status})")
    return Receipt(status < 300, explained(status), _is_lasting(status))


def _is_lasting(status: int) -> bool:
    return 300 <= status < 500 and status not in TRY_LATER
