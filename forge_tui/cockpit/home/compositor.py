"""Redrawing a small part of the screen at the cost of that part.

For one changed row Textual renders every container around it and all their children, which is most
of the time that an echoed key takes. It has no hook for this, so private names are used.
"""

from collections.abc import Iterable

from textual._compositor import Compositor
from textual.geometry import Region
from textual.strip import Strip


class SparingCompositor(Compositor):
    def _get_renders(self, crop: Region | None = None) -> Iterable[tuple[Region, Region, list[Strip]]]:
        """Front to back, the widgets that can be seen within `crop`."""
        for widget, (region, clip) in list(self.visible_widgets.items()):
            shown = region.intersection(clip)
            if shown and (not crop or crop.overlaps(shown)):
                yield region, clip, widget.render_lines(shown.translate(-region.offset))
                if crop and shown.contains_region(crop):
                    return
