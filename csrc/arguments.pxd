# From Python's numbers and sequences to checked C doubles. The usual types allocate nothing.

cimport numpy as cnp
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_AsDouble, PyFloat_Check, PyFloat_CheckExact
from cpython.list cimport PyList_CheckExact
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from cpython.tuple cimport PyTuple_Check
from libc.math cimport NAN, isfinite


cdef inline double as_double(object number) except? -1:
    """NaN for what is not a real number, so that one test refuses both."""
    return PyFloat_AS_DOUBLE(number) if PyFloat_CheckExact(number) else converted(number)


cdef inline double converted(object number) except? -1:
    if PyFloat_Check(number):
        return PyFloat_AS_DOUBLE(number)
    if not PyLong_CheckExact(number) and (
        isinstance(number, cnp.complexfloating) or isinstance(number, cnp.flexible)
    ):
        return NAN  # NumPy would drop the imaginary part, or parse the text
    try:
        return PyFloat_AsDouble(number)
    except (TypeError, OverflowError):
        return NAN


cdef inline bint copy_items(object sequence, double* out, Py_ssize_t count) noexcept:
    """Reads a tuple or list of floats and ints. No Python code runs, so a list cannot change meanwhile."""
    if PySequence_Fast_GET_SIZE(sequence) != count:
        return False
    cdef PyObject** items = PySequence_Fast_ITEMS(sequence)
    cdef Py_ssize_t i
    cdef int overflow = 0
    for i in range(count):
        if PyFloat_CheckExact(<object>items[i]):
            out[i] = PyFloat_AS_DOUBLE(<object>items[i])
        elif PyLong_CheckExact(<object>items[i]):
            out[i] = <double>PyLong_AsLongLongAndOverflow(<object>items[i], &overflow)
            if overflow:
                return False
        elif PyFloat_Check(<object>items[i]):
            out[i] = PyFloat_AS_DOUBLE(<object>items[i])
        else:
            return False
    return True


cdef inline bint copy_array(cnp.ndarray array, double* out, Py_ssize_t count) noexcept:
    """Reads a vector of any C number type, with any stride."""
    if cnp.PyArray_NDIM(array) != 1 or cnp.PyArray_DIM(array, 0) != count:
        return False
    if not cnp.PyArray_ISBEHAVED_RO(array):  # misaligned or byte-swapped
        return False
    cdef int kind = cnp.PyArray_TYPE(array)
    cdef const char* item = cnp.PyArray_BYTES(array)
    cdef Py_ssize_t i, stride = cnp.PyArray_STRIDE(array, 0)
    if kind != cnp.NPY_DOUBLE:
        return widen(item, stride, kind, out, count)
    for i in range(count):
        out[i] = (<const double*>(item + i * stride))[0]
    return True


cdef inline bint widen(const char* item, Py_ssize_t stride, int kind, double* out, Py_ssize_t count) noexcept:
    cdef Py_ssize_t i
    for i in range(count):
        if kind == cnp.NPY_FLOAT: out[i] = (<const float*>item)[0]
        elif kind == cnp.NPY_INT64: out[i] = (<const cnp.int64_t*>item)[0]
        elif kind == cnp.NPY_INT32: out[i] = (<const cnp.int32_t*>item)[0]
        elif kind == cnp.NPY_INT16: out[i] = (<const cnp.int16_t*>item)[0]
        elif kind == cnp.NPY_INT8: out[i] = (<const cnp.int8_t*>item)[0]
        elif kind == cnp.NPY_UINT64: out[i] = (<const cnp.uint64_t*>item)[0]
        elif kind == cnp.NPY_UINT32: out[i] = (<const cnp.uint32_t*>item)[0]
        elif kind == cnp.NPY_UINT16: out[i] = (<const cnp.uint16_t*>item)[0]
        elif kind == cnp.NPY_UINT8: out[i] = (<const cnp.uint8_t*>item)[0]
        elif kind == cnp.NPY_BOOL: out[i] = item[0] != 0
        else: return False
        item += stride
    return True


cdef inline bint copy_finite(object vector, double* out, Py_ssize_t count) noexcept:
    """False if `vector` is of an unusual type, has the wrong length or holds a value that is not finite."""
    cdef Py_ssize_t i
    if PyTuple_Check(vector) or PyList_CheckExact(vector):
        if not copy_items(vector, out, count):
            return False
    elif not (cnp.PyArray_CheckExact(vector) and copy_array(<cnp.ndarray>vector, out, count)):
        return False
    for i in range(count):
        if not isfinite(out[i]):
            return False
    return True
