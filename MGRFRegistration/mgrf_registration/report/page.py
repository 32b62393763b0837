"""HTML in which every plain string is text, whoever wrote it."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape

from PIL import Image

_STYLE = """
@page { margin: 14mm;
  @bottom-left { content: "Research software, not a medical device"; font: 7pt system-ui, sans-serif; }
  @bottom-right { content: "Page " counter(page) " of " counter(pages); font: 7pt system-ui, sans-serif; } }
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
body { font: 14px/1.4 system-ui, sans-serif; color: #1b1f24; background: #fff; max-width: 940px; margin: 0 auto;
  padding: 24px; overflow-wrap: break-word; }
h1 { font-size: 1.4em; margin: 0; }
h2 { font-size: 1.25em; margin: 1.1em 0 .4em; border-bottom: 1px solid #c4cad1; }
h3 { font-size: 1em; margin: .9em 0 .3em; }
h2, h3 { break-after: avoid; }
p, ul { margin: .4em 0; }
table { border-collapse: collapse; width: 100%; margin: .4em 0; font-variant-numeric: tabular-nums; }
th, td { padding: .18em .5em; text-align: left; vertical-align: top; border-bottom: 1px solid #e1e5e9; }
thead th { background: #f0f2f5; }
tbody th { font-weight: 500; min-width: 7em; max-width: 16em; }
tr, figure, .whole { break-inside: avoid; }
figure { margin: 0; }
img { display: block; width: 100%; }
figcaption, .small { font-size: .86em; color: #4b535c; }
.row { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr); gap: 6px; align-items: start; }
.views { display: grid; gap: 6px; }
.beside { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 24px; align-items: start; }
.beside table { white-space: nowrap; }
.details table { font-size: .92em; }
.details th, .details td { padding: .08em .5em; }
.row.apart { gap: 24px; }
.box { border: 1px solid; border-left-width: 10px; padding: .3em 1em; margin: .7em 0; break-inside: avoid; }
.headline { font-size: 1.3em; font-weight: 700; }
.badge { padding: 0 .5em; border: 1px solid; border-radius: .4em; font-weight: 600; display: inline-block; }
.findings table { table-layout: fixed; }
.findings thead th:nth-child(1), .findings thead th:nth-child(6) { width: 12%; }
.findings thead th:nth-child(2) { width: 15%; }
.findings thead th:nth-child(5) { width: 25%; }
.findings th, .findings td { padding-right: 0; }
.findings ul { padding-left: 1.4em; font-size: .92em; }
.selects { user-select: all; -webkit-user-select: all; white-space: pre-wrap; max-height: 13em; overflow: auto;
  margin: 0; padding: .6em; background: #f6f8fa; border: 1px solid #c4cad1; font-size: .86em; cursor: pointer; }
.signature { display: none; gap: 3em; margin-top: 3.5em; break-before: avoid; }
.signature span { flex: 1; border-top: 1px solid; }
.plain { border-color: #8c959f; background: #f6f8fa; }
.good { border-color: #1a7f37; background: #edf9f0; }
.check { border-color: #b07500; background: #fff7dd; }
.failed { border-color: #cf222e; background: #ffedeb; }
.legend { display: flex; gap: .6em; align-items: center; }
.legend .bar { width: 180px; height: .8em; }
.blank { aspect-ratio: 1; display: grid; place-items: center; background: #f0f2f5; text-align: center; }
@media print { body { font-size: 8.5pt; padding: 0; max-width: none; } .maps .row { width: 64%; }
  .on-screen { display: none; } .signature { display: flex; } a { color: inherit; text-decoration: none; } }
"""
# Nothing may load or run, whatever the page holds.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_VOID = ("img", "meta")


class Markup(str):
    """A string that is HTML already."""


def tag(name: str, /, *children: object, **attributes: str) -> Markup:
    """`class_` is `class`, and `http_equiv` is `http-equiv`."""
    pairs = "".join(f' {key.strip("_").replace("_", "-")}="{escape(value)}"' for key, value in attributes.items())
    inside = "".join(child if isinstance(child, Markup) else escape(str(child)) for child in children)
    return Markup(f"<{name}{pairs}>" if name in _VOID else f"<{name}{pairs}>{inside}</{name}>")


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Markup:
    """The first cell of each row is its heading."""
    head = [tag("thead", tag("tr", *(tag("th", cell) for cell in header)))] if header else []
    body = (tag("tr", tag("th", first, scope="row"), *(tag("td", cell) for cell in rest)) for first, *rest in rows)
    return tag("table", *head, tag("tbody", *body))


def bullets(items: Iterable[str]) -> Markup:
    return tag("ul", *(tag("li", item) for item in items))


def picture(image: Image.Image, caption: str) -> Markup:
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=90, subsampling=0)
    source = "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()
    return tag("figure", tag("img", src=source, alt=caption), tag("figcaption", caption))


def page(title: str, parts: Iterable[Markup]) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Markup(_STYLE)),
    )
    return "<!DOCTYPE html>\n" + tag("html", head, tag("body", tag("h1", title), *parts), lang="en") + "\n"
