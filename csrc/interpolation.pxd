# From an observation to the corners of the simplex around it in each mesh, with their shares.
#
# A mesh of d axes has 2^d corners around a point, but d + 1 of them are enough to interpolate:
# those met by stepping along the axes in order of how far the point has gone along each.

from libc.stdint cimport int32_t
from mesh cimport Grid, Mesh, Position, position_on


cdef enum:
    MAX_DIMENSIONS = 30  # MAX_LAYER_AXES in learning/spaces.py


cdef struct Corner:
    int32_t cell
    float share


cdef inline int32_t interpolate(Grid* grid, const double* observation, Corner* corners) noexcept nogil:
    """Returns how many corners it filled. Those with no share are left out."""
    cdef double[MAX_DIMENSIONS + 1] fractions
    cdef int32_t[MAX_DIMENSIONS + 1] strides
    cdef const Mesh* mesh
    cdef Position position
    cdef int32_t i, j, place, cell, count = 0
    cdef double reached
    for i in range(grid.axis_count):
        grid.positions[i] = position_on(&grid.axes[i], observation[grid.axes[i].source])
    for i in range(grid.mesh_count):
        mesh = &grid.meshes[i]
        cell = mesh.origin
        for j in range(mesh.dimension_count):
            position = grid.positions[mesh.dimensions[j].axis]
            cell += mesh.dimensions[j].stride * position.bin
            place = j
            while place > 0 and fractions[place - 1] < position.fraction:
                fractions[place], strides[place] = fractions[place - 1], strides[place - 1]
                place -= 1
            fractions[place], strides[place] = position.fraction, mesh.dimensions[j].stride
        fractions[mesh.dimension_count], strides[mesh.dimension_count] = 0.0, 0
        reached = 1.0
        for j in range(mesh.dimension_count + 1):
            if reached > fractions[j]:
                corners[count] = Corner(cell, <float>(reached - fractions[j]))
                count += 1
            reached = fractions[j]
            cell += strides[j]
    return count
