# C4.5's error-based pruning: a subtree stays only if it promises fewer errors on unseen rows than
# a leaf would, or than its largest branch would in its place.

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport fmax, pow, sqrt
from libc.stdint cimport int32_t

from tree cimport (
    LEAF, Node, Tree, branch_count, count_classes, descend, rounding, share_rows, take_majority, weigh
)


cdef enum:
    NO_ROW = -1


cdef struct Pruner:
    Tree* tree
    double confidence
    double z  # the normal deviate that is exceeded with that probability
    bint raising
    double* estimates  # per node, for its whole subtree
    int32_t* arrivals  # per node: the head of a list of rows, or NO_ROW


cdef inline double error_bound(const Pruner* pruner, double weight, double errors) noexcept nogil:
    """The upper confidence limit of a binomial count: exact at 0, and Wilson's from 1 on."""
    cdef double at_none, rate, z = pruner.z
    if weight <= 0:
        return 0
    if errors < 1:
        at_none = weight * (1 - pow(pruner.confidence, 1 / weight))
        return at_none + errors * (fmax(error_bound(pruner, weight, 1), 1) - at_none)
    if errors + 0.5 >= weight:
        return weight
    rate = (errors + 0.5) / weight
    return (errors + 0.5 + z * z / 2 + z * sqrt(weight * rate * (1 - rate) + z * z / 4)) / (1 + z * z / weight)


cdef inline double estimate_if_raised(Pruner* pruner, const Node* node, int32_t largest) except -1:
    """Sends all the node's rows down its largest branch, since they change how each test there splits a row."""
    cdef Tree* tree = pruner.tree
    if tree.complete:
        return estimate_with_whole_rows(pruner, node, largest)
    cdef double estimate = 0
    cdef int32_t at, child
    cdef Node grown
    tree.nodes[largest].start, tree.nodes[largest].stop = node.start, node.stop
    cdef list pending = [(largest, tree.top)]
    while pending:
        at, tree.top = pending.pop()
        below = &tree.nodes[at]
        if below.attribute == LEAF:
            count_classes(tree, below)
            take_majority(tree, &grown)
            estimate += error_bound(pruner, grown.weight, grown.errors)
            continue
        share_rows(tree, below)
        for child in range(below.children, below.children + branch_count(&tree.table, below.attribute)):
            pending.append((child, tree.top))
    return estimate


cdef inline double estimate_with_whole_rows(Pruner* pruner, const Node* node, int32_t largest) noexcept nogil:
    """Only the other branches' rows are sent down, and only the leaves that they reach are counted anew."""
    cdef Tree* tree = pruner.tree
    cdef int32_t* next_row = tree.spare
    cdef int32_t* reached = tree.branch_of
    cdef const Node* kept = &tree.nodes[largest]
    cdef int32_t i, row, leaf, count = 0
    for i in range(node.start, node.stop):
        if not kept.start <= i < kept.stop:
            row = tree.orders[0][i]
            leaf = descend(&tree.table, tree.nodes, largest, row)
            if pruner.arrivals[leaf] == NO_ROW:
                reached[count] = leaf
                count += 1
            next_row[row], pruner.arrivals[leaf] = pruner.arrivals[leaf], row
    cdef double estimate = pruner.estimates[largest]
    cdef Node grown
    for i in range(count):
        leaf = reached[i]
        count_classes(tree, &tree.nodes[leaf])
        row, pruner.arrivals[leaf] = pruner.arrivals[leaf], NO_ROW
        while row != NO_ROW:
            tree.totals[tree.labels[row]] += tree.weights[row]
            row = next_row[row]
        take_majority(tree, &grown)
        estimate += error_bound(pruner, grown.weight, grown.errors) - pruner.estimates[leaf]
    return estimate


cdef inline bint settle(Pruner* pruner, int32_t at) except -1:
    """Prunes a node whose children are pruned. False if a branch took its place, and so needs pruning anew."""
    cdef Node* nodes = pruner.tree.nodes
    cdef Node* node = &nodes[at]
    cdef double as_leaf = error_bound(pruner, node.weight, node.errors), as_tree = 0, raised
    cdef double slack = 0.1 + 1e-6  # in favour of the smaller tree
    cdef int32_t child, largest = node.children
    pruner.estimates[at] = as_leaf
    if node.attribute == LEAF:
        return True
    for child in range(node.children, node.children + branch_count(&pruner.tree.table, node.attribute)):
        as_tree += pruner.estimates[child]
        if nodes[child].weight >= nodes[largest].weight - rounding(pruner.tree):
            largest = child
    raised = estimate_if_raised(pruner, node, largest) if pruner.raising else as_leaf + as_tree
    if as_leaf <= as_tree + slack and as_leaf <= raised + slack:
        node.attribute = LEAF
    elif pruner.raising and raised <= as_tree + slack:
        node.attribute, node.threshold = nodes[largest].attribute, nodes[largest].threshold
        node.children = nodes[largest].children
        return False
    else:
        pruner.estimates[at] = as_tree
    return True


cdef inline int prune_tree(Pruner* pruner) except -1:
    cdef Tree* tree = pruner.tree
    cdef Node* node
    cdef int32_t at, child
    cdef bint children_done, rows_changed
    # Growing has reused the places of any rows that it split, so those must be shared out again.
    cdef list pending = [(0, tree.nodes[0].stop, False, not tree.complete)]
    while pending:
        PyErr_CheckSignals()
        at, tree.top, children_done, rows_changed = pending.pop()
        node = &tree.nodes[at]
        if rows_changed:
            weigh(tree, node)
        if children_done or node.attribute == LEAF:
            top = tree.top
            if not settle(pruner, at):
                pending.append((at, top, False, True))
            continue
        pending.append((at, tree.top, True, False))
        if rows_changed:
            share_rows(tree, node)
        for child in range(node.children, node.children + branch_count(&tree.table, node.attribute)):
            if rows_changed:
                tree.nodes[child].label = node.label
            pending.append((child, tree.top, False, rows_changed))
    return 0
