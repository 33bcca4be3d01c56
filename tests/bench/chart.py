"""The speed-ups of a run and their targets, as bars on a logarithmic axis."""

import math
from html import escape

WIDTH, LABELS, ROW, TOP = 860, 290, 20, 56
TICKS = (0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 1000)
SHORTEST = 0.1


def chart_svg(rows):
    rows = [row for row in rows if row.is_speedup and "one thread" not in row.against]
    longest = max(max(row.figure, row.at_least or 1) for row in rows)
    bottom = TOP + ROW * len(rows)

    def across(ratio):
        share = math.log(max(ratio, SHORTEST) / SHORTEST) / math.log(longest / SHORTEST)
        return round(LABELS + share * (WIDTH - LABELS - 70), 1)

    def text(x, y, words, anchor="start"):
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    title = "Times faster than the fastest peer. A black mark is the target; orange misses it."
    parts = ['<rect width="100%" height="100%" fill="white"/>', text(LABELS, 20, title)]
    for tick in (tick for tick in TICKS if tick <= longest):
        parts.append(f'<path d="M{across(tick)} {TOP - 6}V{bottom}" stroke="#ddd"/>')
        parts.append(text(across(tick), TOP - 12, f"{tick}x", "middle"))
    for number, row in enumerate(rows):
        y, end, mark = TOP + ROW * number, across(row.figure), across(row.at_least or SHORTEST)
        colour = "#2f7ebc" if row.met() else "#e08a2e"
        parts += [
            text(LABELS - 8, y + 12, row.what.removesuffix(", speed-up"), "end"),
            f'<path d="M{LABELS} {y + 8}H{end}" stroke="{colour}" stroke-width="13"/>',
            f'<path d="M{mark} {y}v16" stroke="black" stroke-width="{2 if row.at_least else 0}"/>',
            text(max(end, mark) + 6, y + 12, row.shown()),
        ]
    size = f'width="{WIDTH}" height="{bottom + 12}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])
