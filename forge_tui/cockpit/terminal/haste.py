"""Short cuts past Textual's message queues, for the pane that is being typed in.

Each queue is a turn of the loop between a key and its echo. Textual has no hook for this, so private names
are used.
"""

from collections.abc import Callable

from textual.geometry import Region
from textual.message import Message
from textual.widget import Widget


def deliver(widget: Widget, message: Message, handler: Callable[[], object]) -> None:
    """Call the message's handler now, unless that would overtake another message or the widget is gone."""
    if widget.message_queue_size or widget._pruning or not (widget.is_running and widget.is_attached):
        widget.post_message(message)
        return
    try:
        handler()
    except Exception as error:
        widget.app._handle_exception(error)


def redraw(widget: Widget, region: Region) -> None:
    """`refresh`, without its three messages and its timer. The caller must limit the frame rate."""
    screen = widget.screen
    if not screen.is_active or widget.app._batch_count:
        widget.refresh(region)
        return
    widget._set_dirty(region)
    screen._dirty_widgets.add(widget)
    screen._on_timer_update()
