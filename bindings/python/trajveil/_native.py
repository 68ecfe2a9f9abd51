"""The declarations of trajveil.h. ctypes releases the GIL during each call."""

import ctypes
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_size_t,
    c_void_p,
)
from pathlib import Path
from typing import Any

OK, FAILED, BAD_USAGE, REFUSED, CANCELLED = range(5)


class OptionInfo(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("value", c_char_p),
        ("fallback", c_char_p),
        ("help", c_char_p),
        ("letter", c_char),
        ("required", c_bool),
    )


Notice = CFUNCTYPE(None, c_void_p, c_char_p)
Progress = CFUNCTYPE(None, c_void_p, c_char_p, c_double)


class Observer(Structure):
    _fields_ = (("notice", Notice), ("progress", Progress), ("data", c_void_p))


class Bytes(Structure):
    _fields_ = (("bytes", c_void_p), ("size", c_size_t))

    def copy(self) -> bytes:
        return ctypes.string_at(self.bytes, self.size)


class RowCounts(Structure):
    _fields_ = (
        ("good", c_size_t),
        ("without_position", c_size_t),
        ("bad", c_size_t),
        ("people_unknown", c_bool),
    )


Load = CFUNCTYPE(c_int, c_void_p, c_bool, POINTER(RowCounts))
Ask = CFUNCTYPE(c_int, c_void_p, Bytes, POINTER(Bytes))


class Cluster(Structure):
    _fields_ = (("load", Load), ("ask", Ask), ("data", c_void_p))


# Room for an ArrowSchema or an ArrowArray.
ArrowStruct = c_void_p * 10

_JOB = c_void_p
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "tv_version": (c_char_p,),
    "tv_job_new": (c_int, c_char_p, POINTER(_JOB)),
    "tv_job_free": (None, _JOB),
    "tv_job_option_at": (POINTER(OptionInfo), _JOB, c_size_t),
    "tv_job_set": (c_int, _JOB, c_char_p, c_char_p),
    "tv_job_add_input": (c_int, _JOB, c_char_p),
    "tv_job_observe": (None, _JOB, Observer),
    "tv_job_run": (c_int, _JOB),
    "tv_job_cancel": (None, _JOB),
    "tv_job_error": (c_char_p, _JOB),
    "tv_job_json": (c_char_p, _JOB),
    "tv_job_text": (c_char_p, _JOB),
    "tv_job_report": (c_char_p, _JOB),
    "tv_job_save": (c_int, _JOB, c_char_p, c_bool),
    "tv_job_add_table": (c_int, _JOB, c_char_p, c_void_p),
    "tv_job_find_columns": (c_int, _JOB, POINTER(c_char_p), c_size_t, POINTER(c_char_p)),
    "tv_job_table_name": (c_char_p, _JOB, c_size_t),
    "tv_job_export_table": (c_int, _JOB, c_size_t, c_void_p, c_void_p),
    "tv_job_use_cluster": (c_int, _JOB, Cluster),
    "tv_job_pack": (c_int, _JOB, c_bool, POINTER(Bytes), POINTER(RowCounts)),
    "tv_job_answer": (c_int, _JOB, Bytes, Bytes, POINTER(Bytes), c_size_t, POINTER(Bytes)),
}

library = ctypes.CDLL(str(Path(__file__).with_name("libtrajveil.so")))
for _name, (_result, *_arguments) in _SIGNATURES.items():
    getattr(library, _name).restype = _result
    getattr(library, _name).argtypes = _arguments

capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
