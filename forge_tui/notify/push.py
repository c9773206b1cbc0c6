"""The child process that sends one notice through apprise: an order on stdin, a report on stdout.

apprise only says whether it worked. What the target answered is overheard from requests and smtplib,
which is safe because this process does nothing else.
"""

import json
import signal
import smtplib
import sys
from dataclasses import dataclass
from typing import Any

_TYPES = {"needs-you": "warning", "failed": "failure", "finished": "success"}
_SMTP_GOODBYE = 221


@dataclass(frozen=True)
class _Answer:
    status: str
    detail: str = ""
    refusal: bool = False
    permanent: bool = False


def _overhear_http(answers: list[_Answer], try_later: list[int]) -> None:
    import requests

    send = requests.Session.send

    def overheard(session: Any, request: Any, **options: Any) -> Any:
        try:
            response = send(session, request, **options)
        except requests.RequestException as error:
            answers.append(_Answer(f"not reached ({type(error).__name__})", refusal=True))
            raise
        code, body = response.status_code, response.content[:8000].decode("utf-8", "replace")
        answers.append(
            _Answer(f"HTTP {code}", body, code >= 300, 400 <= code < 500 and code not in try_later)
        )
        return response

    requests.Session.send = overheard  # type: ignore[method-assign, assignment]


def _overhear_smtp(answers: list[_Answer]) -> None:
    getreply = smtplib.SMTP.getreply

    def overheard(connection: smtplib.SMTP) -> tuple[int, bytes]:
        code, text = getreply(connection)
        if code != _SMTP_GOODBYE:
            answers.append(_Answer(f"SMTP {code}", text.decode("utf-8", "replace"), code >= 400, code >= 500))
        return code, text

    smtplib.SMTP.getreply = overheard  # type: ignore[method-assign, assignment]


def _push(order: dict[str, Any]) -> tuple[bool, _Answer]:
    import apprise

    answers: list[_Answer] = []
    _overhear_http(answers, order["try_later"])
    _overhear_smtp(answers)
    service = apprise.Apprise.instantiate(order["url"])
    if service is None:
        return False, _Answer("apprise does not understand this URL", permanent=True)
    if "overflow=" not in order["url"]:
        # Left alone, a long report is refused by services with a small limit.
        service.overflow_mode = apprise.OverflowMode.TRUNCATE
    sender = apprise.Apprise()
    sender.add(service)
    if sender.notify(order["body"], order["title"], _TYPES[order["kind"]], body_format="text"):
        return True, answers[-1] if answers else _Answer("apprise reports it as sent")
    refusals = [answer for answer in answers if answer.refusal]
    return False, refusals[-1] if refusals else _Answer("apprise could not deliver it")


def main() -> None:
    # Ends this process even if the daemon that would have done so was killed.
    signal.alarm(int(sys.argv[1]))
    try:
        arrived, answer = _push(json.load(sys.stdin))
    except Exception as error:
        arrived, answer = False, _Answer(f"apprise raised {type(error).__name__}")
    print("\n" + json.dumps({"arrived": arrived, **vars(answer)}))


if __name__ == "__main__":
    main()
