# From an observation to one cell in each mesh. A layer has a mesh for each of its tilings.

cimport cython
from libc.stdint cimport int32_t


cdef struct Axis:       # one way of cutting one number of the observation into bins
    double low
    double span
    double bins
    double scale        # bins / span if the span is a power of two, which makes it exact; else 0
    double unseen       # NaN, which equals nothing, if the axis has no such value
    int32_t first_bin   # 1 if bin 0 is kept for the unseen value, else 0
    int32_t source      # which number


cdef struct Position:
    int32_t bin
    double fraction     # how far through the bin, 0 to 1


cdef struct Dimension:
    int32_t axis
    int32_t stride
    double carry_from   # an offset tiling counts fractions from here up to the next bin


cdef struct Mesh:
    int32_t origin
    int32_t dimension_count
    Dimension* dimensions


cdef struct Grid:
    int32_t axis_count
    int32_t mesh_count
    Axis* axes
    Mesh* meshes
    Position* positions  # scratch, one for each axis


@cython.cdivision(True)
cdef inline Position position_on(const Axis* axis, double value) noexcept nogil:
    if value == axis.unseen:
        return Position(0, 0.0)
    # A rounded scale would drop some whole numbers into the bin below.
    cdef double above = value - axis.low
    cdef double scaled = above * axis.scale if axis.scale > 0.0 else above * axis.bins / axis.span
    if scaled >= axis.bins:
        return Position(axis.first_bin + <int32_t>axis.bins - 1, 1.0)
    scaled = scaled if scaled > 0.0 else 0.0
    return Position(axis.first_bin + <int32_t>scaled, scaled - <int32_t>scaled)


cdef inline void locate(Grid* grid, const double* observation, int32_t* cells) noexcept nogil:
    """Fills `cells` with the table index of the observation's first action in each mesh."""
    cdef Position* positions = grid.positions
    cdef const Mesh* mesh
    cdef const Dimension* dimension
    cdef const Position* position
    cdef int32_t i, j, cell
    for i in range(grid.axis_count):
        positions[i] = position_on(&grid.axes[i], observation[grid.axes[i].source])
    for i in range(grid.mesh_count):
        mesh = &grid.meshes[i]
        cell = mesh.origin
        for j in range(mesh.dimension_count):
            dimension = &mesh.dimensions[j]
            position = &positions[dimension.axis]
            cell += dimension.stride * position.bin
            if dimension.carry_from <= 1.0:  # so that a plain mesh need not wait for the fraction
                cell += dimension.stride * (position.fraction >= dimension.carry_from)
        cells[i] = cell
