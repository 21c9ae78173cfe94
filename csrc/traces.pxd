# Replacing eligibility traces: for each mesh, a short list of the entries that it used last.

from libc.stdint cimport int32_t
from td cimport Tables, combined_value, harmless, within_limit


cdef struct Trace:
    int32_t entry
    int32_t age           # in steps


cdef struct Traces:
    Py_ssize_t horizon    # the age at which a trace is dropped, and so the room in each list
    const double* fading  # by age, the share of the error that a trace takes
    int32_t* counts       # one for each mesh
    Trace* lists          # `horizon` for each mesh, the oldest first


cdef inline bint move_traced_towards(
    Tables* tables, Traces* traces, const int32_t* cells, int32_t action, double target
) noexcept nogil:
    """Updates the cells and all that is traced, or nothing (False) if an entry would pass the limit."""
    cdef double error = target - combined_value(tables, cells, action)
    cdef Py_ssize_t mesh
    if not (harmless(tables, error) or traced_within_limit(tables, traces, cells, action, error)):
        return False
    for mesh in range(tables.mesh_count):
        spread(tables.entries, traces, mesh, cells[mesh] + action, tables.alphas[mesh] * error)
    return True


cdef inline void spread(
    double* entries, Traces* traces, Py_ssize_t mesh, int32_t newest, double change
) noexcept nogil:
    cdef Trace* listed = traces.lists + mesh * traces.horizon
    cdef const double* fading = traces.fading
    cdef Py_ssize_t i, kept = 0, count = traces.counts[mesh]
    cdef Trace trace
    for i in range(count > 0 and listed[0].age == traces.horizon, count):
        trace = listed[i]
        if trace.entry != newest:
            entries[trace.entry] += change * fading[trace.age]
            listed[kept] = Trace(trace.entry, trace.age + 1)
            kept += 1
    entries[newest] += change
    listed[kept] = Trace(newest, 1)
    traces.counts[mesh] = kept + 1


cdef inline bint traced_within_limit(
    const Tables* tables, const Traces* traces, const int32_t* cells, int32_t action, double error
) noexcept nogil:
    cdef Py_ssize_t mesh, i
    cdef Trace trace
    cdef double change
    for mesh in range(tables.mesh_count):
        for i in range(traces.counts[mesh]):
            trace = traces.lists[mesh * traces.horizon + i]
            change = tables.alphas[mesh] * error * traces.fading[trace.age]
            if not abs(tables.entries[trace.entry] + change) <= tables.limit:
                return False
    return within_limit(tables, cells, action, error)
