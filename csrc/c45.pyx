# cython: auto_pickle=False, boundscheck=False, cdivision=True, wraparound=False
"""Grows, prunes and consults C4.5's tree. Each attribute is sorted once, and stays sorted within each node."""

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport isnan, log2
from libc.stdint cimport int32_t
from libc.string cimport memset

from pruning cimport NO_ROW, Pruner, prune_tree
from splitting cimport Split, Splitter, exceeds, nominal_split, numeric_split
from tree cimport LEAF, MISSING, Node, Table, Tally, Tree, branch, branch_count, reserve, share_rows, weigh

cdef enum:
    BLOCK = 128

MAX_NODES = 10_000_000
MAX_LOGS = 1 << 20
NODE = np.dtype(
    [(name, np.float64) for name in ("threshold", "weight", "errors")]
    + [(name, np.int32) for name in ("attribute", "children", "label", "start", "stop", "tally")]
)
TALLY = np.dtype([("weight", np.float64), ("label", np.int32)])


@cython.final
cdef class Grower:
    """Trusts its arguments: rules/c45.py checks them."""

    cdef Tree tree
    cdef Splitter splitter
    cdef const double[:, ::1] columns
    cdef int32_t attributes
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
        self.columns, self.blocks = columns, [categories, labels]
        self.splits = <Split*>self.allocate(len(columns) * sizeof(Split))
        rows = len(labels)
        tree = &self.tree
        tree.table = Table(&columns[0, 0], 1, rows, &categories[0])
        tree.labels, tree.classes = &labels[0], classes
        self.sort_rows(weights)
        branches = 2 + int(np.max(categories))
        tree.weights = <double*>self.allocate(rows * sizeof(double))
        tree.totals = <double*>self.allocate(classes * sizeof(double))
        tree.shares = <double*>self.allocate(branches * sizeof(double))
        tree.offsets = <int32_t*>self.allocate(branches * sizeof(int32_t))
        tree.branch_of = <int32_t*>self.allocate(rows * sizeof(int32_t))
        tree.spare = <int32_t*>self.allocate(rows * sizeof(int32_t))
        cdef int32_t n, log_count = min(rows + 1, MAX_LOGS)
        logs = <double*>self.allocate(log_count * sizeof(double))
        for n in range(1, log_count):
            logs[n] = n * log2(n)
        known = <double*>self.allocate(3 * classes * sizeof(double))
        self.splitter = Splitter(tree, min_leaf, logs, log_count, known, known + classes, known + 2 * classes)
        self.store = np.zeros(64, NODE)
        self.add_nodes(1)
        tree.nodes[0].stop = rows

    def __dealloc__(self):
        for attribute in range(self.attributes):
            PyMem_Free(self.tree.orders[attribute])
        PyMem_Free(self.tree.orders)
        PyMem_Free(self.tree.amounts)
        PyMem_Free(self.tree.tallies)

    @property
    def nodes(self):
        """The root comes first. Pruning leaves nodes behind that nothing leads to."""
        return np.asarray(self.store.base)[: self.count]

    @property
    def tallies(self):
        """A copy of each node's weights by class."""
        return np.frombuffer((<char*>self.tree.tallies)[: self.tree.tally_count * sizeof(Tally)], TALLY)

    def grow(self, const unsigned char[::1] averaged):
        """`averaged` marks the attributes that count towards the mean gain."""
        cdef int32_t at, attribute, children, child
        cdef Node* node
        pending = [(0, self.tree.top)]
        while pending:
            PyErr_CheckSignals()
            at, self.tree.top = pending.pop()
            attribute = self.choose_test(&self.tree.nodes[at], &averaged[0])
            if attribute != LEAF:
                children = self.add_nodes(branch_count(&self.tree.table, attribute))
                node = &self.tree.nodes[at]
                node.children = children
                share_rows(&self.tree, node)
                for child in range(children, self.count):
                    self.tree.nodes[child].label = node.label
                    pending.append((child, self.tree.top))
        self.collapse()

    def prune(self, double confidence, double z, bint raising):
        cdef double[::1] estimates = np.zeros(self.count)
        cdef int32_t[::1] arrivals = np.full(self.count, NO_ROW, dtype=np.int32)
        cdef Pruner pruner = Pruner(&self.tree, confidence, z, raising, &estimates[0], &arrivals[0])
        self.tree.order_count = 1
        prune_tree(&pruner)

    cdef int sort_rows(self, const double[::1] weights) except -1:
        cdef Tree* tree = &self.tree
        cdef Py_ssize_t attribute
        cdef Py_ssize_t[::1] order
        tree.orders = <int32_t**>PyMem_Calloc(len(self.columns), sizeof(int32_t*))
        if tree.orders == NULL:
            raise MemoryError()
        self.attributes = tree.order_count = len(self.columns)
        tree.top = len(weights)
        reserve(tree, tree.top)
        tree.complete = True
        for attribute, column in enumerate(np.asarray(self.columns)):
            order = column.argsort()
            for place in range(tree.top):
                tree.orders[attribute][place] = order[place]
            tree.complete &= not isnan(self.columns[attribute, order[tree.top - 1]])  # NaN sorts last.
        for place in range(tree.top):
            tree.amounts[place] = weights[tree.orders[0][place]]
        return 0

    cdef int32_t choose_test(self, Node* node, const unsigned char* averaged) except -2:
        """The best gain ratio among the tests whose gain is at least the mean."""
        weigh(&self.tree, node)
        node.attribute = LEAF
        if exceeds(2 * self.splitter.min_leaf, node.weight) or not exceeds(node.errors, 0):
            return LEAF
        cdef int32_t i, counted = 0
        cdef double gains = 0, best = 0
        for i in range(self.attributes):
            if self.tree.table.categories[i]:
                self.splits[i] = nominal_split(&self.splitter, node, &self.columns[i, 0], self.tree.orders[i])
            else:
                self.splits[i] = numeric_split(&self.splitter, node, &self.columns[i, 0], self.tree.orders[i])
            if self.splits[i].possible and averaged[i]:
                gains += self.splits[i].gain
                counted += 1
        for i in range(self.attributes if counted else 0):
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


def classify(
    const Node[::1] nodes,
    const Tally[::1] tallies,
    const int32_t[::1] categories,
    int32_t classes,
    const double[:, ::1] rows,
):
    """The label of the node at which each row comes to rest, or the vote of those that its parts reach.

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
    cdef double[::1] votes = None
    for row in range(total):
        node = &nodes[places[row]]
        if node.attribute == LEAF or branch(&table, node, row) != MISSING:
            places[row] = node.label
            continue
        PyErr_CheckSignals()
        if votes is None:
            votes = np.empty(classes)
        places[row] = vote(&table, &nodes[0], &tallies[0], places[row], row, &votes[0], classes)
    return result


cdef int32_t vote(
    const Table* table, const Node* nodes, const Tally* tallies, int32_t at, int32_t row, double* votes,
    int32_t classes
) except -1:
    """A row that lacks a tested value goes down every branch, in the shares of the training rows."""
    cdef int32_t taken, child, label, best = 0
    cdef double share
    cdef const Tally* tally
    cdef list pending = [(at, 1.0)]
    memset(votes, 0, classes * sizeof(double))
    while pending:
        at, share = pending.pop()
        node = &nodes[at]
        taken = -1 if node.attribute == LEAF else branch(table, node, row)
        if taken == MISSING:
            for child in range(node.children, node.children + branch_count(table, node.attribute)):
                if nodes[child].weight:
                    pending.append((child, share * nodes[child].weight / node.weight))
        elif taken >= 0 and nodes[node.children + taken].weight:
            pending.append((node.children + taken, share))
        else:
            tally = &tallies[node.tally]
            while tally.label >= 0:
                votes[tally.label] += share * tally.weight / node.weight
                tally += 1
    for label in range(classes):
        if exceeds(votes[label], votes[best]):
            best = label
    return best
