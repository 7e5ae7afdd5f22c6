"""Lends the arrays of `gpu` through DLPack.

A consumer may let go on any thread, during an exception or after Python has ended, where no
Python callback is safe. So the deleter is C's time(), which overwrites the start of the record,
and `sweep` looks for such records.
"""

from __future__ import annotations

import ctypes
import struct
import sys
from typing import Any

from . import dlpack

VERSION = (1, 1)
TENSOR = struct.Struct("<Qiii4sQ16x")  # DLTensor, with no strides and no offset
AFTER_TENSOR = struct.Struct("<8xQ")  # in DLManagedTensor: the deleter
BEFORE_TENSOR = struct.Struct("<II8xQQ")  # in DLManagedTensorVersioned: version, deleter, flags
CODES = {name: code for code, name in (dlpack.KINDS | dlpack.NAMES).items()}
HELD_BY_US = 2  # references to a capsule: its loan's, and getrefcount's own

_new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
_has_name = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_time = ctypes.CDLL("ucrtbase")["_time64"] if sys.platform == "win32" else ctypes.CDLL(None).time
_deleter = ctypes.cast(_time, ctypes.c_void_p).value
_loans: set[Loan] = set()
ctypes.pythonapi.Py_IncRef(ctypes.py_object(_loans))  # consumers may outlive this module


class Loan:
    def __init__(self, array: Any, is_versioned: bool) -> None:
        code = CODES.get(array.dtype, CODES.get(array.dtype.rstrip("0123456789")))
        if code is None or not (array.writable or is_versioned):
            raise BufferError(f"DLPack cannot describe {array!r}")
        self._array = array
        self._shape = (ctypes.c_int64 * array.ndim)(*array.shape)
        tensor = TENSOR.pack(
            array.address,
            *array.__dlpack_device__(),
            array.ndim,
            dlpack.ELEMENT_TYPE.pack(code, 8 * array.itemsize, 1),
            ctypes.addressof(self._shape),
        )
        record = tensor + AFTER_TENSOR.pack(_deleter)
        self._name = b"dltensor"
        if is_versioned:
            flags = 0 if array.writable else dlpack.READ_ONLY
            record = BEFORE_TENSOR.pack(*VERSION, _deleter, flags) + tensor
            self._name = b"dltensor_versioned"
        self._as_lent = record
        self._record = ctypes.create_string_buffer(record, len(record))
        self.capsule = _new_capsule(ctypes.addressof(self._record), self._name, None)

    def is_over(self) -> bool:
        if _has_name(self.capsule, self._name):  # a consumer renames the capsule when it takes it
            return sys.getrefcount(self.capsule) == HELD_BY_US
        return self._record.raw[:8] != self._as_lent[:8]


def lend(array: Any, is_versioned: bool) -> object:
    sweep()
    loan = Loan(array, is_versioned)
    capsule = loan.capsule
    _loans.add(loan)
    return capsule


def sweep() -> None:
    _loans.difference_update([loan for loan in list(_loans) if loan.is_over()])
