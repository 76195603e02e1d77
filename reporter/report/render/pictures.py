"""Charts as files, drawn in a second process under matplotlib's own defaults."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from reporter.errors import InputError
from reporter.report.charts.chart import Chart
from reporter.report.render.worker import PAINTER, Worker, started


class Painting:
    """The caller's side of `painter`, which answers orders in turn."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self.missing_characters = ""  # in the last result

    def begin(
        self, charts: Sequence[Chart], font_size: float | None, formats: Sequence[str] = ("svg",)
    ) -> None:
        """Order panels with type of this size or, with None, figures that stand alone."""
        self._worker.send((charts, font_size, formats))

    def result(self) -> list[bytes]:
        """Wait for the earliest open order, and give each of its charts in each format."""
        try:
            answer: tuple[list[bytes], str] = self._worker.receive()
        except ChildProcessError as cause:
            raise InputError(f"The figures could not be drawn: {cause}.") from None
        pictures, self.missing_characters = answer
        return pictures


@contextmanager
def painting() -> Iterator[Painting]:
    with started(PAINTER) as worker:
        yield Painting(worker)
