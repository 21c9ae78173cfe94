# The combined value of several meshes, and the temporal-difference update that they share.

from libc.stdint cimport int32_t


cdef struct Tables:
    int32_t actions
    int32_t mesh_count
    double optimism
    double limit        # no entry grows past this, so no weighted sum of entries overflows
    double* weights     # one for each mesh
    double* alphas      # one for each mesh
    double* entries


cdef inline double combined_value(const Tables* tables, const int32_t* cells, int32_t action) noexcept nogil:
    cdef const double* entries = tables.entries + action
    cdef double total = tables.weights[0] * entries[cells[0]]
    cdef int32_t mesh
    for mesh in range(1, tables.mesh_count):
        total += tables.weights[mesh] * entries[cells[mesh]]
    return total + tables.optimism


cdef inline void combined_values(const Tables* tables, const int32_t* cells, double* values) noexcept nogil:
    cdef int32_t action
    for action in range(tables.actions):
        values[action] = combined_value(tables, cells, action)


cdef inline bint move_towards(
    Tables* tables, const int32_t* cells, int32_t action, double target
) noexcept nogil:
    """Updates every mesh by the one combined error, or none (False) if an entry would pass the limit."""
    cdef double error = target - combined_value(tables, cells, action)
    cdef double* entries = tables.entries + action
    cdef int32_t mesh
    for mesh in range(tables.mesh_count):
        if not abs(entries[cells[mesh]] + tables.alphas[mesh] * error) <= tables.limit:
            return False
    for mesh in range(tables.mesh_count):
        entries[cells[mesh]] += tables.alphas[mesh] * error
    return True
