# Linear interpolation between nodes that need not be evenly spaced.

from libc.stdint cimport int32_t


cdef enum:
    MAX_NODES = 8  # MAX_NODES in learning/partner_model.py


cdef struct Nodes:
    int32_t count
    double[MAX_NODES] at
    double[MAX_NODES] inverse_gap  # to the next node


cdef struct Between:
    int32_t node
    double share  # of the way to the next node


cdef inline Nodes nodes_at(values):
    cdef Nodes nodes
    nodes.count = len(values)
    for i, value in enumerate(values):
        nodes.at[i] = value
        if i:
            nodes.inverse_gap[i - 1] = 1 / (value - nodes.at[i - 1])
    return nodes


cdef inline double last(const Nodes* nodes) noexcept nogil:
    return nodes.at[nodes.count - 1]


cdef inline Between between(const Nodes* nodes, double value) noexcept nogil:
    """A value beyond either end is at that end."""
    cdef int32_t i, node = 0
    for i in range(1, nodes.count - 1):
        node += value > nodes.at[i]
    return Between(node, min(1.0, max(0.0, (value - nodes.at[node]) * nodes.inverse_gap[node])))


cdef inline double share_of(Between place, bint upper) noexcept nogil:
    return place.share if upper else 1 - place.share


cdef inline double mix(double first, double second, double share) noexcept nogil:
    return first + share * (second - first)
