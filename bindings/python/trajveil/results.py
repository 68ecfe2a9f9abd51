"""What the commands give back."""

from __future__ import annotations

import ctypes
import html
import itertools
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._job import Job, decode
from ._native import library

if TYPE_CHECKING:
    import pandas
    import pyarrow


class Result:
    """The outcome of a command, in memory."""

    def __init__(self, job: Job) -> None:
        self._job = job

    @property
    def notices(self) -> list[str]:
        """What the command told the operator. It may hold true figures, and is no part of a release."""
        return list(self._job.notices)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> Path:
        """Writes what the command would, whole or not at all. It costs no further budget."""
        self._job.call(library.tv_job_save, os.fsencode(Path(path)), force)
        return Path(path)

    def _figures(self) -> dict[str, Any]:
        figures: dict[str, Any] = json.loads(library.tv_job_json(self._job.handle))
        return figures

    def __repr__(self) -> str:
        return decode(library.tv_job_text(self._job.handle)).strip() or f"<trajveil {self._job.command}>"


class Table(Result):
    """A result with rows. Polars and other readers of the Arrow interface take it as it is."""

    @property
    def tables(self) -> list[str]:
        """The names of the tables, the main one first."""
        names = (library.tv_job_table_name(self._job.handle, i) for i in itertools.count())
        return [decode(name) for name in itertools.takewhile(bool, names)]

    def to_arrow(self, table: str | None = None) -> pyarrow.Table:
        import pyarrow as pa

        index = 0 if table is None else self.tables.index(table)
        schema, array = _native.ArrowStruct(), _native.ArrowStruct()
        self._job.call(library.tv_job_export_table, index, schema, array)
        batch = pa.RecordBatch._import_from_c(ctypes.addressof(array), ctypes.addressof(schema))
        return pa.Table.from_batches([batch])

    def to_pandas(self, table: str | None = None) -> pandas.DataFrame:
        """With the columns of the command's CSV file."""
        frame: pandas.DataFrame = self.to_arrow(table).to_pandas()
        return frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)


class _Reported(Result):
    @property
    def report(self) -> str:
        """The report, as a page that needs no network."""
        return decode(library.tv_job_report(self._job.handle))

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox="allow-scripts allow-popups" srcdoc="{html.escape(self.report)}" '
            'title="trajveil report" style="width:100%;height:800px;border:0"></iframe>'
        )


class Release(Table, _Reported):
    """A release. Its budget is spent already, whether or not it is saved."""

    @property
    def receipt(self) -> dict[str, Any]:
        return self._figures()


class Audit(_Reported):
    """An audit. It holds true figures, so keep it private."""

    @property
    def figures(self) -> dict[str, Any]:
        """What `trajveil audit --json` prints."""
        return self._figures()

    @property
    def verdict(self) -> str | None:
        """One of "ok", "personal" and "leaks"; None where no release was given."""
        verdict: str | None = (self.figures.get("release") or {}).get("verdict")
        return verdict
