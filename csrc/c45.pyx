# cython: auto_pickle=False, boundscheck=False, cdivision=True, wraparound=False
"""Grows, prunes and consults C4.5's tree. Each attribute is sorted once, and stays sorted within each node."""

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport log2
from libc.stdint cimport int32_t

from pruning cimport NO_ROW, Pruner, prune_tree
from splitting cimport Split, Splitter, exceeds, nominal_split, numeric_split
from tree cimport (
    LEAF, Node, Table, Tree, branch, branch_count, count_classes, group_by_branch, share_rows, take_majority
)

cdef enum:
    BLOCK = 128

MAX_NODES = 10_000_000
MAX_LOGS = 1 << 20
NODE = np.dtype(
    [(name, np.float64) for name in ("threshold", "weight", "errors")]
    + [(name, np.int32) for name in ("attribute", "children", "label", "start", "stop")]
)


@cython.final
cdef class Grower:
    """Trusts its arguments: rules/c45.py checks them."""

    cdef Tree tree
    cdef Splitter splitter
    cdef const double[:, ::1] columns
    cdef int32_t[:, ::1] orders
    cdef Split* splits
    cdef Node[::1] store
    cdef int32_t count
    cdef list blocks

    def __init__(
        self,
        const double[:, ::1] columns,
        const int32_t[::1] categories,
        const int32_t[::1] labels,
        const double[::1] weights,
        int32_t classes,
        double min_leaf,
    ):
        self.columns, self.blocks = columns, [categories, labels, weights]
        self.orders = np.array([np.argsort(column) for column in np.asarray(columns)], dtype=np.int32)
        self.splits = <Split*>self.allocate(len(columns) * sizeof(Split))
        rows = len(labels)
        tree = &self.tree
        tree.table = Table(&columns[0, 0], 1, rows, &categories[0])
        tree.labels, tree.weights, tree.classes = &labels[0], &weights[0], classes
        tree.rows = &self.orders[0, 0]
        tree.totals = <double*>self.allocate(classes * sizeof(double))
        tree.offsets = <int32_t*>self.allocate((2 + int(np.max(categories))) * sizeof(int32_t))
        tree.branch_of = <int32_t*>self.allocate(rows * sizeof(int32_t))
        tree.spare = <int32_t*>self.allocate(rows * sizeof(int32_t))
        cdef int32_t n, log_count = min(rows + 1, MAX_LOGS)
        logs = <double*>self.allocate(log_count * sizeof(double))
        for n in range(1, log_count):
            logs[n] = n * log2(n)
        passed = <double*>self.allocate(2 * classes * sizeof(double))
        self.splitter = Splitter(tree, min_leaf, logs, log_count, passed, passed + classes)
        self.store = np.zeros(64, NODE)
        self.add_nodes(1)
        tree.nodes[0].stop = rows

    @property
    def nodes(self):
        """The root comes first. Pruning leaves nodes behind that nothing leads to."""
        return np.asarray(self.store.base)[: self.count]

    def grow(self, const unsigned char[::1] averaged):
        """`averaged` marks the attributes that count towards the mean gain."""
        cdef int32_t at, attribute, children
        cdef Node* node
        pending = [0]
        while pending:
            PyErr_CheckSignals()
            at = pending.pop()
            attribute = self.choose_test(&self.tree.nodes[at], &averaged[0])
            if attribute != LEAF:
                children = self.add_nodes(branch_count(&self.tree.table, attribute))
                node = &self.tree.nodes[at]
                node.children = children
                share_rows(&self.tree, node)
                for attribute in range(1, self.orders.shape[0]):
                    group_by_branch(&self.tree, node, &self.orders[attribute, 0])
                pending.extend(range(children, self.count))
        self.collapse()

    def prune(self, double confidence, double z, bint raising):
        cdef double[::1] estimates = np.zeros(self.count)
        cdef int32_t[::1] arrivals = np.full(self.count, NO_ROW, dtype=np.int32)
        cdef Pruner pruner = Pruner(&self.tree, confidence, z, raising, &estimates[0], &arrivals[0])
        prune_tree(&pruner)

    cdef int32_t choose_test(self, Node* node, const unsigned char* averaged) noexcept:
        """The best gain ratio among the tests whose gain is at least the mean."""
        count_classes(&self.tree, node)
        take_majority(&self.tree, node)
        node.attribute = LEAF
        if exceeds(2 * self.splitter.min_leaf, node.weight) or not exceeds(node.errors, 0):
            return LEAF
        cdef int32_t i, counted = 0
        cdef double gains = 0, best = 0
        for i in range(self.orders.shape[0]):
            if self.tree.table.categories[i]:
                self.splits[i] = nominal_split(&self.splitter, node, &self.columns[i, 0], &self.orders[i, 0])
            else:
                self.splits[i] = numeric_split(&self.splitter, node, &self.columns[i, 0], &self.orders[i, 0])
            if self.splits[i].possible and averaged[i]:
                gains += self.splits[i].gain
                counted += 1
        for i in range(self.orders.shape[0] if counted else 0):
            if self.splits[i].gain >= gains / counted - 1e-3 and exceeds(self.splits[i].ratio, best):
                best, node.attribute, node.threshold = self.splits[i].ratio, i, self.splits[i].threshold
        return node.attribute

    cdef int collapse(self) except -1:
        """Makes a leaf of each subtree that errs on its own rows as much as a leaf would."""
        cdef double[::1] errors = np.zeros(self.count)
        cdef int32_t at, child
        for at in reversed(range(self.count)):
            node = &self.tree.nodes[at]
            for child in range(branch_count(&self.tree.table, node.attribute)):
                errors[at] += errors[node.children + child]
            if node.attribute == LEAF or errors[at] >= node.errors - 1e-3:
                node.attribute, errors[at] = LEAF, node.errors
        return 0

    cdef int32_t add_nodes(self, int32_t more) except -1:
        """Returns the first of them. It may move all the nodes."""
        if self.count + more > MAX_NODES:
            raise ValueError(f"the tree has outgrown the limit of {MAX_NODES:,} nodes; raise min_leaf")
        if self.count + more > len(self.store):
            self.store = np.concatenate([self.nodes, np.zeros(self.count + more, NODE)])
        self.tree.nodes = &self.store[0]
        self.count += more
        return self.count - more

    cdef void* allocate(self, Py_ssize_t size) except NULL:
        block = bytearray(size)
        self.blocks.append(block)
        return <char*>block


def classify(const Node[::1] nodes, const int32_t[::1] categories, const double[:, ::1] rows):
    """The label of the node at which each row comes to rest.

    A block of rows goes down a level at a time, so that the processor need not wait on each row's path.
    """
    result = np.zeros(len(rows), dtype=np.int32)
    cdef int32_t[::1] places = result
    cdef Table table = Table(&rows[0, 0], rows.shape[1], 1, &categories[0])
    cdef int32_t[BLOCK] moving
    cdef int32_t block, first, count, kept, i, row, taken, total = len(rows)
    with nogil:
        for block in range(total // BLOCK + 1 if nodes[0].attribute != LEAF else 0):
            first = block * BLOCK
            count = min(BLOCK, total - first)
            for i in range(count):
                moving[i] = first + i
            while count:
                kept = 0
                for i in range(count):
                    row = moving[i]
                    taken = branch(&table, &nodes[places[row]], row)
                    if taken >= 0:
                        places[row] = nodes[places[row]].children + taken
                        moving[kept] = row
                        kept += nodes[places[row]].attribute != LEAF
                count = kept
        for row in range(total):
            places[row] = nodes[places[row]].label
    return result
