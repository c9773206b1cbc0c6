"""Makes one attempt to send a notice. apprise runs in a child process, which a deadline can always end."""

import html
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote

from forge_tui.masking import MASK, mask
from forge_tui.notify.notice import TRY_LATER, Notice, NoticeKind, Receipt
from forge_tui.notify.phone import publishing
from forge_tui.notify.targets import BELL, DESKTOP, Destination, Targets
from forge_tui.text import clean, one_line

DEADLINE = 30.0

_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")


def send(place: Destination, notice: Notice, deadline: float = DEADLINE) -> Receipt:
    if place.phone:
        return publishing.publish(place.phone, notice, deadline)
    try:
        return _desktop(notice, deadline) if place == DESKTOP else _push(place.url, notice, deadline)
    except subprocess.TimeoutExpired:
        return Receipt(False, f"no answer in {deadline:g} s")
    except OSError as error:
        return Receipt(False, f"the sender could not start: {error.strerror}")


def test(targets: Targets, deadline: float = DEADLINE) -> list[tuple[str, Receipt]]:
    """Send a test notice to every target at once, and return their receipts. The caller rings the bell."""
    notice = Notice("test", NoticeKind.FINISHED, "Test notice", "Notices from forge-tui reach this target.")
    places = [place for place in targets.destinations.values() if place != BELL]
    with ThreadPoolExecutor() as pool:
        receipts = list(pool.map(lambda place: (place.label, send(place, notice, deadline)), places))
    if targets.phone:
        receipts.append(("phone's buttons", publishing.try_buttons(targets.phone, deadline)))
    return receipts


def _desktop(notice: Notice, deadline: float) -> Receipt:
    # The subject starts with "[", so neither program takes it for an option.
    body = one_line(notice.body, 300)
    if sys.platform == "darwin":
        argv = ["osascript", *(word for line in _APPLESCRIPT for word in ("-e", line)), notice.subject, body]
    else:
        # notify-send reads backslash escapes and markup in the body.
        plain = html.escape(body, quote=False).replace("\\", "\\\\")
        argv = ["notify-send", "--app-name=forge-tui", "--", notice.subject, plain]
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=deadline)
    except FileNotFoundError:
        return Receipt(False, f"{argv[0]} is not installed", permanent=True)
    if done.returncode:
        said = one_line(mask(clean(done.stderr)), 200)
        return Receipt(False, f"{argv[0]} exited with {done.returncode} {said}".strip())
    return Receipt(True, f"{argv[0]} accepted it")


def _push(url: str, notice: Notice, deadline: float) -> Receipt:
    # The URL goes in on stdin, since anyone can read argv. -P keeps this folder's modules off the path.
    order = {"url": url, "kind": notice.kind, "title": notice.subject, "body": notice.body or notice.title}
    argv = [sys.executable, "-P", str(Path(__file__).with_name("push.py")), str(int(deadline) + 5)]
    given = json.dumps({**order, "try_later": TRY_LATER}).encode()
    done = subprocess.run(argv, input=given, capture_output=True, timeout=deadline)
    try:
        report = json.loads(done.stdout.splitlines()[-1])
    except (IndexError, ValueError):
        return Receipt(False, f"the sender ended with status {done.returncode} and no report")
    detail = one_line(_without_url(clean(report["detail"]), url), 200)
    answer = ": ".join(filter(None, (report["status"], detail)))
    return Receipt(report["arrived"], answer, report["permanent"])


def _without_url(text: str, url: str) -> str:
    """Mask every part of the URL in the text. Servers repeat such parts, and any may be the secret."""
    parts = re.split(r"[/:@?&=#,]", url.partition("://")[2] or url)
    pieces = sorted({*parts, *map(unquote, parts)} - {""}, key=len, reverse=True)
    pattern = "|".join(re.escape(p) if len(p) > 3 else rf"\b{re.escape(p)}\b" for p in pieces)
    return mask(re.sub(pattern, MASK, text, flags=re.IGNORECASE) if pattern else text)
