"""The program that turns charts into files, run as a worker by `pictures`."""

import re
import warnings
from collections.abc import Iterator

from reporter.report.render.worker import next_message, serve

_MISSING_GLYPH = re.compile(r"Glyph (\d+) ")


def _answers() -> Iterator[tuple[list[bytes], str]]:
    """Answer each order with its files, and the characters that the font lacks."""
    import matplotlib  # here, so that orders are taken while it loads

    from reporter.report.charts import drawing

    matplotlib.rcdefaults()
    # Ids that do not vary, and text that stays text: it can be searched, and is set faster.
    matplotlib.rcParams.update(
        {"svg.hashsalt": "reporter", "svg.fonttype": "none", "pdf.fonttype": 42}
    )
    while True:
        charts, font_size, formats = next_message()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            alone = (drawing.self_contained(chart, for_journal=True) for chart in charts)
            figures = alone if font_size is None else drawing.panels(charts, font_size)
            files = [drawing.saved(figure, each) for figure in figures for each in formats]
        found = (_MISSING_GLYPH.match(str(warning.message)) for warning in caught)
        yield files, "".join(sorted({chr(int(match[1])) for match in found if match}))


if __name__ == "__main__":
    serve(_answers)
