# cython: auto_pickle=False
"""What every learning rule has: a grid, a random stream, and the memory behind them."""

from math import frexp

import numpy as np

cimport numpy as cnp
from libc.math cimport NAN
from libc.stdint cimport int32_t

from mesh cimport Axis, Dimension, Mesh, Position
from tlrl_embedded._core.kernel cimport NO_ACTION

cnp.import_array()

# Far enough below the largest double that the most layers, at the largest weight, cannot overflow.
MAX_VALUE = 1e300


cdef class Kernel:
    """Trusts its constructor's arguments: `tlrl_embedded.Learner` checks them and lays out the meshes."""

    def __init__(self, layout, int32_t actions):
        self.blocks = []
        self.actions, self.action = actions, NO_ACTION
        self.values = <double*>self.allocate(actions * sizeof(double))
        grid = &self.grid
        grid.axis_count, grid.mesh_count = len(layout.cuts), len(layout.meshes)
        grid.axes = <Axis*>self.allocate(grid.axis_count * sizeof(Axis))
        grid.positions = <Position*>self.allocate(grid.axis_count * sizeof(Position))
        grid.meshes = <Mesh*>self.allocate(grid.mesh_count * sizeof(Mesh))
        for i, (source, axis) in enumerate(layout.cuts):
            span = axis.high - axis.low
            grid.axes[i] = Axis(
                low=axis.low,
                span=span,
                zero=0,
                bins=axis.bins,
                scale=axis.bins / span if frexp(span)[0] == 0.5 else 0,
                unseen=NAN if axis.unseen is None else axis.unseen,
                first_bin=axis.unseen is not None,
                last_bin=axis.bins - 1,
                source=source,
                strides=0,
            )
        grid.is_pair = grid.mesh_count <= 2 and all([shape[0] == 1 for shape in layout.shapes])
        for i, mesh in enumerate(layout.meshes):
            dimensions = <Dimension*>self.allocate(len(mesh.dimensions) * sizeof(Dimension))
            for j, dimension in enumerate(mesh.dimensions):
                dimensions[j] = Dimension(dimension.axis, dimension.stride, dimension.carry_from)
                if grid.is_pair:
                    grid.axes[dimension.axis].strides += dimension.stride << 32 * i
            grid.meshes[i] = Mesh(mesh.origin, len(mesh.dimensions), dimensions)

    cdef void start(self, const double* observation) noexcept nogil:
        pass

    cdef bint step(self, double reward, const double* observation) noexcept nogil:
        return False

    cdef bint terminate(self, double reward) noexcept nogil:
        return False

    cdef bint truncate(self, double reward, const double* observation) noexcept nogil:
        if not self.step(reward, observation):
            return False
        self.abandon()
        return True

    cdef void abandon(self) noexcept nogil:
        self.action = NO_ACTION

    cdef void resume(self, const double* observation, int32_t action) noexcept nogil:
        pass

    cdef void evaluate(self, const double* observation) noexcept nogil:
        pass

    cdef bint observe(
        self, const double* observation, int32_t action, double reward, const double* following
    ) noexcept nogil:
        return False

    cdef void plan(self) noexcept nogil:
        pass

    cdef void* allocate(self, size_t size) except NULL:
        # The padding keeps learners on different threads out of each other's cache lines.
        block = np.zeros(size // sizeof(double) + 9)
        self.blocks.append(block)
        return cnp.PyArray_DATA(block)
