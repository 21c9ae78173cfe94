# A decision tree over a table of weighted rows. Nothing here recurses, so a tree may be of any depth.

from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset


cdef enum:
    LEAF = -1


cdef packed struct Node:
    double threshold
    double weight  # of the rows that reach it
    double errors  # the weight of those that are not of its label
    int32_t attribute  # or LEAF
    int32_t children  # the first of them; its siblings follow it
    int32_t label
    int32_t start  # its rows are rows[start:stop]
    int32_t stop


cdef struct Table:
    const double* values
    Py_ssize_t row_step
    Py_ssize_t attribute_step
    const int32_t* categories  # how many each attribute has; 0 if it is numeric


cdef struct Tree:
    Table table
    const int32_t* labels
    const double* weights
    int32_t classes
    Node* nodes
    int32_t* rows
    # Working space:
    double* totals  # per class
    int32_t* offsets  # per branch
    int32_t* branch_of  # per row
    int32_t* spare  # per row


cdef inline int32_t branch_count(const Table* table, int32_t attribute) noexcept nogil:
    return 0 if attribute == LEAF else table.categories[attribute] or 2


cdef inline int32_t branch(const Table* table, const Node* node, Py_ssize_t row) noexcept nogil:
    """Negative for a category that the tree never saw."""
    cdef double value = table.values[row * table.row_step + node.attribute * table.attribute_step]
    return <int32_t>value if table.categories[node.attribute] else value > node.threshold


cdef inline int32_t descend(const Table* table, const Node* nodes, int32_t at, Py_ssize_t row) noexcept nogil:
    """The leaf that a training row reaches."""
    while nodes[at].attribute != LEAF:
        at = nodes[at].children + branch(table, &nodes[at], row)
    return at


cdef inline void count_classes(Tree* tree, const Node* node) noexcept nogil:
    memset(tree.totals, 0, tree.classes * sizeof(double))
    cdef int32_t i
    for i in range(node.start, node.stop):
        tree.totals[tree.labels[tree.rows[i]]] += tree.weights[tree.rows[i]]


cdef inline void take_majority(const Tree* tree, Node* node) noexcept nogil:
    """From `tree.totals`. A node with no rows keeps the label that its parent gave it."""
    cdef double most = 0
    cdef int32_t label
    node.weight = 0
    for label in range(tree.classes):
        node.weight += tree.totals[label]
        if tree.totals[label] > most:
            most, node.label = tree.totals[label], label
    node.errors = node.weight - most


cdef inline void share_rows(Tree* tree, const Node* node) noexcept nogil:
    """Gives each child its range of the node's rows, and sorts `tree.rows` to match."""
    cdef int32_t i, start = node.start, branches = branch_count(&tree.table, node.attribute)
    cdef Node* child
    memset(tree.offsets, 0, branches * sizeof(int32_t))
    for i in range(node.start, node.stop):
        tree.branch_of[tree.rows[i]] = branch(&tree.table, node, tree.rows[i])
        tree.offsets[tree.branch_of[tree.rows[i]]] += 1
    for i in range(branches):
        child = &tree.nodes[node.children + i]
        child.start, child.stop, child.label = start, start + tree.offsets[i], node.label
        start = child.stop
    group_by_branch(tree, node, tree.rows)


cdef inline void group_by_branch(Tree* tree, const Node* node, int32_t* rows) noexcept nogil:
    """Rearranges any ordering of the node's rows as `share_rows` last did. It is stable."""
    cdef int32_t i, taken, low = node.start, high = tree.nodes[node.children].stop
    cdef int32_t branches = branch_count(&tree.table, node.attribute)
    if branches == 2:  # with the offsets in registers
        for i in range(node.start, node.stop):
            taken = tree.branch_of[rows[i]]
            tree.spare[low + taken * (high - low)] = rows[i]
            low, high = low + 1 - taken, high + taken
    else:
        for i in range(branches):
            tree.offsets[i] = tree.nodes[node.children + i].start
        for i in range(node.start, node.stop):
            taken = tree.branch_of[rows[i]]
            tree.spare[tree.offsets[taken]] = rows[i]
            tree.offsets[taken] += 1
    memcpy(rows + node.start, tree.spare + node.start, (node.stop - node.start) * sizeof(int32_t))
