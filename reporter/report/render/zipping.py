"""A zip file whose bytes depend on its content alone."""

from collections.abc import Mapping
from datetime import datetime
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

_UNIX, _READABLE_FILE = 3, 0o100644


def zipped(files: Mapping[str, bytes], time: str | None) -> bytes:
    output = BytesIO()
    stamp = datetime.fromisoformat(time or "1980-01-01").timetuple()[:6]
    with ZipFile(output, "w") as archive:
        for name in sorted(files):
            entry = ZipInfo(name, stamp)
            entry.create_system, entry.external_attr = _UNIX, _READABLE_FILE << 16
            archive.writestr(entry, files[name], ZIP_DEFLATED)
    return output.getvalue()
