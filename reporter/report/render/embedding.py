"""Fonts inside the files that a browser opens."""

import re
from collections.abc import Sequence
from html import unescape

from reporter.report import fonts
from reporter.report.look import data_url
from reporter.report.render.templating import Templates


def font_url(face: fonts.Face, characters: str) -> str:
    return data_url(fonts.subset(face, characters), "font/woff")


def with_font(pictures: Sequence[bytes], templates: Templates) -> list[bytes]:
    """Give each SVG picture its own copy of the font, since a browser lends it none."""
    found = (re.findall(r">([^<]*)</text>", svg.decode()) for svg in pictures)
    texts, style = [unescape("".join(words)) for words in found], b"<defs>"
    if any(texts):
        url = font_url(fonts.TEXT, "".join(texts))
        style += templates.render("font.svg", face=fonts.TEXT, url=url).encode()
    pairs = zip(pictures, texts, strict=True)
    return [svg.replace(b"<defs>", style, 1) if text else svg for svg, text in pairs]
