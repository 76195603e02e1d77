"""Where each caveat stands: by the results of the model, event and horizon that it quotes."""

from collections.abc import Iterator

from reporter.report import blocks
from reporter.report.blocks import Block, Exhibit, Folded, Heading
from reporter.report.view import ReportView
from reporter.results.conclusions import Caveat

_OF_A_MODEL = ("calibration", "discrimination", "subgroups")


def _homes(view: ReportView, caveat: Caveat) -> Iterator[str]:
    """Yield the anchors by which it could stand, from the best."""
    if caveat.code == "unplanned_gap":
        found = next(each for each in view.subject.candidates if each.is_confirmed)
        yield view.anchor("search", found.inside.ratio.key.pool)
    keys = caveat.quoted if caveat.topic in _OF_A_MODEL else []
    if keys and keys[0].target in view.spec.targets:
        key = keys[0]._replace(subgroup=next((k.subgroup for k in keys if k.subgroup), None))
        if key.model and key.model == view.spec.updated_model:
            yield view.anchor("update", key)
        anchor = view.anchor(caveat.topic if key.target in view.targets else "horizons", key)
        yield f"{anchor}/bins" if any(k.bin for k in keys) and not key.subgroup else anchor
    yield caveat.topic


def _exhibit(part: list[Block], anchor: str) -> Exhibit | None:
    """Find what has the anchor or the longest start of it."""
    exhibits = [block for block in part if isinstance(block, Exhibit)][::-1]
    named = {name: block for block in exhibits for name in (block.anchor, *block.quoted_by)}
    while anchor and anchor not in named:
        anchor = anchor.rpartition("/")[0]
    return named[anchor] if anchor else None


def _end(part: list[Block], exhibit: Exhibit | None) -> int:
    """The place after the last printed block under the exhibit's heading, or of the section."""
    start = next((n for n, block in enumerate(part) if block is exhibit), len(part))
    headings = (n for n in range(start, len(part)) if isinstance(part[n], Heading))
    own = part[: next(headings, len(part))]
    return max((n + 1 for n, block in enumerate(own) if not isinstance(block, Folded)), default=0)


def place_caveats(view: ReportView, body: dict[str, list[Block]]) -> None:
    """Put each caveat after the results that it concerns, or else in the section of caveats."""
    others, links = [], []
    for caveat in view.caveats:
        home = next((h for h in _homes(view, caveat) if body.get(h.partition("/")[0])), None)
        if home is None:
            others.append(caveat)
            continue
        part = body[home.partition("/")[0]]
        exhibit = _exhibit(part, home) if home != caveat.topic else None
        end = _end(part, exhibit)
        if not (end and isinstance(box := part[end - 1], blocks.Caveats)):
            part.insert(end, box := blocks.Caveats([]))
        box.items.append(caveat)
        if exhibit:
            exhibit.quoted_by = (*exhibit.quoted_by, f"{blocks.caveat_anchor(caveat)}/numbers")
        links.append((blocks.caveat_title(caveat), blocks.caveat_anchor(caveat)))
    if others:
        body["caveats"].append(blocks.Caveats(others))
    if links:
        lead = "Other caveats stand with the results that they concern."
        body["caveats"].append(blocks.Links(lead, links))
