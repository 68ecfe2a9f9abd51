"""A job of the C library, with Python's values, exceptions and interrupts."""

from __future__ import annotations

import ctypes
import datetime
import itertools
import logging
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from numbers import Real
from pathlib import Path
from typing import Any

from . import _frames, _native
from ._native import library
from .errors import InputError, RefusedError, TrajveilError, UsageError

_ERRORS = {_native.FAILED: InputError, _native.BAD_USAGE: UsageError, _native.REFUSED: RefusedError}
_PATH_KINDS = (b"FILE", b"DIR", b"INPUT", b"PATH")
_SIGNAL_CHECK_SECONDS = 0.05
_log = logging.getLogger("trajveil")


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def _encode(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise UsageError(f"{text!r} holds a null character")
    return encoded


def _spell(value: object) -> str:
    """A value as the command line takes it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds()}s"
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, os.PathLike | bytes):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return ",".join(f"{role}={name}" for role, name in value.items())
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(_spell, value))
    return str(value)


def _each(data: object) -> Iterable[Any]:
    is_many = isinstance(data, Iterable) and not isinstance(data, str | bytes) and not _frames.is_table(data)
    return data if is_many else [data]  # type: ignore[return-value]


class Job:
    def __init__(self, command: str) -> None:
        self.handle = ctypes.c_void_p()
        if library.tv_job_new(command.encode(), ctypes.byref(self.handle)) != _native.OK:
            raise MemoryError
        weakref.finalize(self, library.tv_job_free, self.handle).atexit = False
        self.command = command
        self.notices: list[str] = []
        self.on_interrupt: Callable[[], None] = lambda: None
        self._lock = threading.Lock()
        self._temporary = ExitStack()
        notices = self.notices

        def notice(_: object, message: bytes) -> None:
            notices.append(decode(message))
            _log.warning("%s", notices[-1])

        self._observer = _native.Observer(_native.Notice(notice))
        library.tv_job_observe(self.handle, self._observer)

    def check(self, status: int) -> None:
        if status != _native.OK:
            raise _ERRORS.get(status, TrajveilError)(decode(library.tv_job_error(self.handle)))

    def options(self) -> dict[str, _native.OptionInfo]:
        infos = itertools.takewhile(
            bool, (library.tv_job_option_at(self.handle, i) for i in itertools.count())
        )
        return {decode(info.contents.name): info.contents for info in infos}

    def roles(self, names: Sequence[str]) -> list[str | None]:
        """What would be read from each column."""
        texts = ctypes.c_char_p * len(names)
        roles = texts()
        self.check(library.tv_job_find_columns(self.handle, texts(*map(_encode, names)), len(names), roles))
        return [role and decode(role) for role in roles]  # type: ignore[misc]

    def set_options(self, options: Mapping[str, object]) -> None:
        known = self.options()
        given = {
            key.rstrip("_").replace("_", "-"): value for key, value in options.items() if value is not None
        }
        paths = {
            name for name in given if name in known and (known[name].value or b"").startswith(_PATH_KINDS)
        }
        # Tables come last, since other options say which of their columns are read.
        for name in sorted(given, key=paths.__contains__):
            if name in paths:
                self.add(given[name], name)
                continue
            in_metres = name in known and known[name].value == b"DISTANCE" and isinstance(given[name], Real)
            text = _spell(given[name]) + ("m" if in_metres else "")
            self.check(library.tv_job_set(self.handle, _encode(name), _encode(text)))

    def add(self, data: object, option: str | None = None) -> None:
        """Paths or tables, as inputs or as an option's value."""
        name = option.encode() if option else None
        for item in _each(data):
            source = self._as_file(item, option)
            if _frames.is_table(source):
                if option == "zones":
                    source = _frames.with_index_as_id(source)
                holds_points = option in (None, "history")
                capsule = _frames.as_stream(source, self.roles if holds_points else None).__arrow_c_stream__()
                stream = _native.capsule_pointer(capsule, b"arrow_array_stream")
                self.check(library.tv_job_add_table(self.handle, name, stream))
            elif not isinstance(source, str | bytes | os.PathLike):
                raise TypeError(
                    f"{option or 'the input'} must be a path or a table, not {type(item).__name__}"
                )
            elif name:
                self.check(library.tv_job_set(self.handle, name, _encode(_spell(source))))
            else:
                self.check(library.tv_job_add_input(self.handle, _encode(_spell(source))))

    def _as_file(self, item: Any, option: str | None) -> object:
        """Releases are read from files, so one in memory is put into a private folder."""
        if option != "release" or not _frames.is_table(item):
            return item
        path = Path(self._temporary.enter_context(tempfile.TemporaryDirectory(prefix="trajveil-")), option)
        if hasattr(item, "receipt"):
            item.save(path)
        else:
            path = path.with_suffix(".csv")
            run("convert", item, {"output": path})
        return path

    def call(self, function: Callable[..., int], *arguments: object, finding: bool = False) -> None:
        """Calls the library on a thread of its own, so that Ctrl-C reaches this one and can cancel it.

        With `finding`, a refusal that comes with a result is no error.
        """
        statuses: list[int] = []
        finished = threading.Event()

        def work() -> None:
            try:
                statuses.append(function(self.handle, *arguments))
            finally:
                finished.set()

        with self._lock, self._temporary:
            thread = threading.Thread(target=work, name="trajveil")
            try:
                thread.start()
                # A signal that lands on another thread, or just before the wait, does not end it.
                while not finished.wait(_SIGNAL_CHECK_SECONDS):
                    pass
            except BaseException:
                library.tv_job_cancel(self.handle)
                self.on_interrupt()
                if thread.is_alive():
                    finished.wait()
                raise
            if not (finding and statuses[0] == _native.REFUSED and library.tv_job_json(self.handle)):
                self.check(statuses[0])


def run(command: str, data: object, options: Mapping[str, object]) -> Job:
    job = Job(command)
    job.set_options(options)
    job.add(data)
    job.call(library.tv_job_run, finding=True)
    return job
