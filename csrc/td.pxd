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
    cdef Py_ssize_t mesh
    for mesh in range(1, tables.mesh_count):
        total += tables.weights[mesh] * entries[cells[mesh]]
    return total + tables.optimism


cdef inline void combined_values(const Tables* tables, const int32_t* cells, double* values) noexcept nogil:
    cdef Py_ssize_t action
    if tables.mesh_count == 2:
        sum_of_two(tables, cells, values)
    else:
        for action in range(tables.actions):
            values[action] = combined_value(tables, cells, action)


cdef inline void sum_of_two(const Tables* tables, const int32_t* cells, double* values) noexcept nogil:
    """The same sums with no loop over the meshes, for the paper's two layers."""
    cdef const double* first = tables.entries + cells[0]
    cdef const double* second = tables.entries + cells[1]
    cdef double first_weight = tables.weights[0], second_weight = tables.weights[1]
    cdef double optimism = tables.optimism
    cdef Py_ssize_t action
    for action in range(tables.actions):
        values[action] = first_weight * first[action] + second_weight * second[action] + optimism


cdef inline bint move_towards(
    Tables* tables, const int32_t* cells, int32_t action, double target
) noexcept nogil:
    """Updates every mesh by the one combined error, or none (False) if an entry would pass the limit."""
    cdef double error = target - combined_value(tables, cells, action)
    cdef double* entries = tables.entries + action
    cdef Py_ssize_t mesh
    if not (harmless(tables, error) or within_limit(tables, cells, action, error)):
        return False
    for mesh in range(tables.mesh_count):
        entries[cells[mesh]] += tables.alphas[mesh] * error
    return True


cdef inline bint harmless(const Tables* tables, double error) noexcept nogil:
    """Whether it is so small that, added to an entry at the limit, it would be lost in the rounding."""
    return abs(error) < tables.limit * 1e-17


cdef inline bint within_limit(
    const Tables* tables, const int32_t* cells, int32_t action, double error
) noexcept nogil:
    cdef Py_ssize_t mesh
    for mesh in range(tables.mesh_count):
        if not abs(tables.entries[cells[mesh] + action] + tables.alphas[mesh] * error) <= tables.limit:
            return False
    return True
