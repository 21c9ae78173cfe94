# From an observation to one cell in each mesh. A layer has a mesh for each of its tilings.

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef struct Axis:       # one way of cutting one number of the observation into bins
    double low
    double span
    double zero         # read from memory, as the compiler would clamp to a constant with a branch
    double bins
    double last_bin     # bins - 1
    double scale        # bins / span if the span is a power of two, which makes it exact; else 0
    double unseen       # NaN, which equals nothing, if the axis has no such value
    int32_t first_bin   # 1 if bin 0 is kept for the unseen value, else 0
    int32_t source      # which number
    uint64_t strides    # if the grid is a pair: its stride in the first mesh, and 32 bits up, in the second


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
    bint is_pair         # one or two meshes, neither of them offset: the paper's learners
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
    scaled = max(axis.zero, scaled)
    cdef int32_t bin = <int32_t>min(axis.last_bin, scaled)
    return Position(axis.first_bin + bin, min(axis.bins, scaled) - bin)


cdef inline void locate(Grid* grid, const double* observation, int32_t* cells) noexcept nogil:
    """Fills `cells` with the table index of the observation's first action in each mesh."""
    if grid.is_pair:
        locate_in_pair(grid, observation, cells)
    else:
        locate_in_any(grid, observation, cells)


cdef inline void locate_in_pair(const Grid* grid, const double* observation, int32_t* cells) noexcept nogil:
    """Sums both indices at once, in the halves of one word."""
    cdef const Axis* axis
    cdef uint64_t both = 0
    cdef Py_ssize_t i
    for i in range(grid.axis_count):
        axis = &grid.axes[i]
        both += axis.strides * <uint32_t>position_on(axis, observation[axis.source]).bin
    cells[0] = <int32_t>both
    if grid.mesh_count == 2:
        cells[1] = grid.meshes[1].origin + <int32_t>(both >> 32)


cdef inline void locate_in_any(Grid* grid, const double* observation, int32_t* cells) noexcept nogil:
    cdef Position* positions = grid.positions
    cdef const Mesh* mesh
    cdef const Dimension* dimension
    cdef const Position* position
    cdef Py_ssize_t i, j
    cdef int32_t cell
    for i in range(grid.axis_count):
        positions[i] = position_on(&grid.axes[i], observation[grid.axes[i].source])
    for i in range(grid.mesh_count):
        mesh = &grid.meshes[i]
        cell = mesh.origin
        for j in range(mesh.dimension_count):
            dimension = &mesh.dimensions[j]
            position = &positions[dimension.axis]
            cell += dimension.stride * (position.bin + (position.fraction >= dimension.carry_from))
        cells[i] = cell
