# A decision tree over a table of weighted rows. Nothing here recurses, so a tree may be of any depth.
#
# A node's rows are a range of `Tree.orders`. Its children share that range out in place, unless a row lacks
# the value that it tests. That row goes down every branch, with part of its weight, so the children get new
# ranges above `Tree.top`. Whoever walks the tree lowers `top` again on leaving them.

from cpython.mem cimport PyMem_Realloc
from libc.math cimport isnan
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset


cdef enum:
    LEAF = -1
    MISSING = -2  # in place of a branch
    MAX_PLACES = 400_000_000  # over all the orders


cdef packed struct Node:
    double threshold
    double weight  # of the rows that reach it
    double errors  # the weight of those that are not of its label
    int32_t attribute  # or LEAF
    int32_t children  # the first of them; its siblings follow it
    int32_t label
    int32_t start  # its rows are at the places from start to stop
    int32_t stop
    int32_t tally  # where its weights by class begin in `Tree.tallies`


cdef packed struct Tally:
    double weight
    int32_t label  # -1 ends a node's list


cdef struct Table:
    const double* values  # NaN where one is missing
    Py_ssize_t row_step
    Py_ssize_t attribute_step
    const int32_t* categories  # how many each attribute has; 0 if it is numeric


cdef struct Tree:
    Table table
    const int32_t* labels
    int32_t classes
    bint complete  # no value is missing
    Node* nodes
    int32_t** orders  # the row at each place, sorted within each node by one attribute after another
    int32_t order_count  # how many of them are kept up
    double* amounts  # the weight at each place of the first order
    Py_ssize_t top  # the places in use
    Py_ssize_t capacity
    Tally* tallies
    int32_t tally_count
    int32_t tally_capacity
    # Working space:
    double* weights  # per row, at the node that was last counted or shared
    double* totals  # per class
    double* shares  # per branch
    int32_t* offsets  # per branch
    int32_t* branch_of  # per row
    int32_t* spare  # per row


cdef inline void* resized(void* block, size_t size) except NULL:
    block = PyMem_Realloc(block, size)
    if block == NULL:
        raise MemoryError()
    return block


cdef inline int reserve(Tree* tree, Py_ssize_t places) except -1:
    """It may move the orders and the amounts."""
    cdef int32_t i
    if places <= tree.capacity:
        return 0
    if places > MAX_PLACES // tree.order_count:
        raise ValueError("X has so many missing values that the parts of its rows have outgrown the memory")
    places = max(places, tree.capacity + tree.capacity // 2)
    tree.amounts = <double*>resized(tree.amounts, places * sizeof(double))
    for i in range(tree.order_count):
        tree.orders[i] = <int32_t*>resized(tree.orders[i], places * sizeof(int32_t))
    tree.capacity = places
    return 0


cdef inline int32_t branch_count(const Table* table, int32_t attribute) noexcept nogil:
    return 0 if attribute == LEAF else table.categories[attribute] or 2


cdef inline int32_t branch(const Table* table, const Node* node, Py_ssize_t row) noexcept nogil:
    """MISSING if the row lacks the value, and -1 for a category that the tree never saw."""
    cdef double value = table.values[row * table.row_step + node.attribute * table.attribute_step]
    if isnan(value):
        return MISSING
    return <int32_t>value if table.categories[node.attribute] else value > node.threshold


cdef inline int32_t descend(const Table* table, const Node* nodes, int32_t at, Py_ssize_t row) noexcept nogil:
    """The leaf that a complete training row reaches."""
    while nodes[at].attribute != LEAF:
        at = nodes[at].children + branch(table, &nodes[at], row)
    return at


cdef inline double rounding(const Tree* tree) noexcept nogil:
    """Sums of parts of rows that differ by no more than this are a tie."""
    return 0 if tree.complete else 1e-6


cdef inline void count_classes(Tree* tree, const Node* node) noexcept nogil:
    memset(tree.totals, 0, tree.classes * sizeof(double))
    cdef int32_t i
    cdef const int32_t* rows = tree.orders[0]
    for i in range(node.start, node.stop):
        tree.weights[rows[i]] = tree.amounts[i]
        tree.totals[tree.labels[rows[i]]] += tree.amounts[i]


cdef inline void take_majority(const Tree* tree, Node* node) noexcept nogil:
    """From `tree.totals`. A node with no rows keeps the label that its parent gave it."""
    cdef double most = 0
    cdef int32_t label
    node.weight = 0
    for label in range(tree.classes):
        node.weight += tree.totals[label]
        if tree.totals[label] > (most + rounding(tree) if most else 0):
            most, node.label = tree.totals[label], label
    node.errors = node.weight - most


cdef inline int weigh(Tree* tree, Node* node) except -1:
    """Sets all that a node says of its rows. A row with a missing value is judged by their classes' weights."""
    cdef int32_t label
    count_classes(tree, node)
    take_majority(tree, node)
    if tree.tally_count + tree.classes >= tree.tally_capacity:
        if tree.tally_count > MAX_PLACES // 4:
            raise ValueError("the tree's weights by class have outgrown the memory; raise min_leaf")
        tree.tallies = <Tally*>resized(tree.tallies, 2 * (tree.tally_count + tree.classes) * sizeof(Tally))
        tree.tally_capacity = 2 * (tree.tally_count + tree.classes)
    node.tally = tree.tally_count
    for label in range(tree.classes):
        tree.tallies[tree.tally_count] = Tally(tree.totals[label], label)
        tree.tally_count += tree.totals[label] > 0
    tree.tallies[tree.tally_count] = Tally(0, -1)
    tree.tally_count += 1
    return 0


cdef inline int share_rows(Tree* tree, const Node* node) except -1:
    """Gives each child its range of the node's rows, in every order."""
    cdef int32_t i, row, missing = 0, branches = branch_count(&tree.table, node.attribute)
    cdef Node* children = &tree.nodes[node.children]
    memset(tree.offsets, 0, branches * sizeof(int32_t))
    for i in range(node.start, node.stop):
        row = tree.orders[0][i]
        tree.weights[row], tree.branch_of[row] = tree.amounts[i], branch(&tree.table, node, row)
        if tree.branch_of[row] == MISSING:
            missing += 1
        else:
            tree.offsets[tree.branch_of[row]] += 1
    if missing:
        return share_with_missing(tree, node, missing)
    for i in range(branches):
        children[i].start = children[i - 1].stop if i else node.start
        children[i].stop = children[i].start + tree.offsets[i]
    for i in range(tree.order_count):
        group_by_branch(tree, node, tree.orders[i])
    for i in range(node.start, node.stop):
        tree.amounts[i] = tree.weights[tree.orders[0][i]]
    return 0


cdef inline void group_by_branch(Tree* tree, const Node* node, int32_t* rows) noexcept nogil:
    """Moves the node's rows, in one order, to its children's ranges within its own. It is stable."""
    cdef int32_t i, taken, low = 0, high = tree.nodes[node.children].stop - node.start
    cdef int32_t branches = branch_count(&tree.table, node.attribute)
    if branches == 2:  # with the offsets in registers
        for i in range(node.start, node.stop):
            taken = tree.branch_of[rows[i]]
            tree.spare[low + taken * (high - low)] = rows[i]
            low, high = low + 1 - taken, high + taken
    else:
        for i in range(branches):
            tree.offsets[i] = tree.nodes[node.children + i].start - node.start
        for i in range(node.start, node.stop):
            taken = tree.branch_of[rows[i]]
            tree.spare[tree.offsets[taken]] = rows[i]
            tree.offsets[taken] += 1
    memcpy(rows + node.start, tree.spare, (node.stop - node.start) * sizeof(int32_t))


cdef inline int share_with_missing(Tree* tree, const Node* node, int32_t missing) except -1:
    """A branch's share of each row that lacks the value is its share of the weight of those that have it."""
    cdef int32_t i, row, place, branches = branch_count(&tree.table, node.attribute)
    cdef Node* children = &tree.nodes[node.children]
    cdef double known = 0
    memset(tree.shares, 0, branches * sizeof(double))
    for i in range(node.start, node.stop):
        row = tree.orders[0][i]
        if tree.branch_of[row] != MISSING:
            tree.shares[tree.branch_of[row]] += tree.weights[row]
            known += tree.weights[row]
    for i in range(branches):
        tree.shares[i] = tree.shares[i] / known if known else 1.0 / branches
        children[i].start = tree.top
        tree.top += tree.offsets[i] + (missing if tree.shares[i] else 0)
        children[i].stop = tree.top
        reserve(tree, tree.top)
    for i in range(tree.order_count):
        copy_to_branches(tree, node, tree.orders[i])
    for i in range(branches):
        for place in range(children[i].start, children[i].stop):
            row = tree.orders[0][place]
            tree.amounts[place] = tree.weights[row] * (tree.shares[i] if tree.branch_of[row] == MISSING else 1)
    return 0


cdef inline void copy_to_branches(Tree* tree, const Node* node, int32_t* rows) noexcept nogil:
    """Copies the node's rows, in one order, to its children's new ranges. It is stable."""
    cdef int32_t i, taken, branches = branch_count(&tree.table, node.attribute)
    for i in range(branches):
        tree.offsets[i] = tree.nodes[node.children + i].start
    for i in range(node.start, node.stop):
        taken = tree.branch_of[rows[i]]
        if taken != MISSING:
            rows[tree.offsets[taken]] = rows[i]
            tree.offsets[taken] += 1
            continue
        for taken in range(branches):
            if tree.shares[taken]:
                rows[tree.offsets[taken]] = rows[i]
                tree.offsets[taken] += 1
