"""Turns screens of the cockpit into one looping SVG, which plays in an <img> because it needs no script."""

from dataclasses import dataclass
from html import escape

from rich.cells import cell_len
from rich.segment import Segment

FONTS = '"Fira Code", "DejaVu Sans Mono", Menlo, Consolas, monospace'
CELL, ROW, MARGIN = 9, 18, 12
"""In pixels, for a font of 15."""


@dataclass(frozen=True)
class Frame:
    rows: tuple[str, ...]
    """Each row of the screen, as SVG."""
    seconds: float


def frame_of(app, seconds):
    return Frame(tuple(map(_row, app.screen._compositor.render_strips())), seconds)


def animation(frames, columns, background):
    """Lays the frames side by side, and steps along them. A row that recurs is stored once."""
    width, height = columns * CELL + 2 * MARGIN, len(frames[0].rows) * ROW + 2 * MARGIN
    ids = {row: n for n, row in enumerate(dict.fromkeys(row for it in frames for row in it.rows))}
    total, elapsed, steps, strip = sum(it.seconds for it in frames), 0, [], []
    for n, frame in enumerate(frames):
        steps.append(f"{100 * elapsed / total:.2f}%{{transform:translateX({-n * width}px)}}")
        elapsed += frame.seconds
        rows = "".join(f'<use href="#r{ids[row]}" y="{y * ROW}"/>' for y, row in enumerate(frame.rows))
        strip.append(f'<g transform="translate({n * width + MARGIN} {MARGIN})">{rows}</g>')
    style = (
        f"text{{font:15px {FONTS};font-variant-ligatures:none;white-space:pre}}.b{{font-weight:bold}}"
        "rect{shape-rendering:crispEdges}"
        f"#film{{animation:play {total:.1f}s step-end infinite}}@keyframes play{{{''.join(steps)}}}"
    )
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" xml:space="preserve">',
        f"<title>The forge-tui demo, with scripted agents</title><style>{style}</style><defs>",
        *(f'<g id="r{n}">{row}</g>' for row, n in ids.items()),
        f'</defs><rect width="100%" height="100%" rx="8" fill="{background}"/><g id="film">',
        *strip,
        "</g></svg>\n",
    ]
    return "\n".join(lines)


def _row(strip):
    fills, texts, x = [], [], 0
    for text, style, _ in Segment.simplify(Segment(it.text, it.style.clear_meta_and_links()) for it in strip):
        ink, paper = style.color, style.bgcolor
        ink, paper = (paper, ink) if style.reverse else (ink, paper)
        width = cell_len(text) * CELL
        if paper:
            fills.append(f'<rect x="{x}" width="{width}" height="{ROW}" fill="{paper.get_truecolor().hex}"/>')
        if ink and (words := text.strip(" ")):
            place = f'x="{x + text.index(words) * CELL}" y="13" textLength="{cell_len(words) * CELL}"'
            look = f'fill="{ink.get_truecolor().hex}"' + (' class="b"' if style.bold else "")
            texts.append(f"<text {place} {look}>{escape(words, quote=False)}</text>")
        x += width
    return "".join(fills + texts)
