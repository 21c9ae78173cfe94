# C4.5's measures of a test. Information is in bits times weight until it is stored in a Split.
# Only the rows that have a value give gain. Those that lack it are one more branch of the split information.

from libc.math cimport fmax, fmin, isnan, log2
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from tree cimport Node, Tree

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void* address) noexcept nogil


cdef struct Split:
    double gain
    double ratio
    double threshold
    bint possible  # False if the attribute offers no test here


cdef struct Splitter:
    Tree* tree  # its `totals` are those of the node in question
    double min_leaf
    const double* logs  # n * log2(n) for whole n
    double log_count
    double* known  # per class: the weight of the rows that have a value
    double* passed  # per class
    double* terms  # per class


cdef inline double n_log_n(const Splitter* splitter, double n) noexcept nogil:
    if n < splitter.log_count and <int32_t>n == n and n >= 0:
        return splitter.logs[<int32_t>n]
    return n * log2(n) if n > 0 else 0


cdef inline bint exceeds(double a, double b) noexcept nogil:
    """By more than rounding could, so that the first of equals wins."""
    return a - b > 1e-6


cdef inline double class_terms(const Splitter* splitter, const double* totals) noexcept nogil:
    cdef double terms = 0
    cdef int32_t label
    for label in range(splitter.tree.classes):
        terms += n_log_n(splitter, totals[label])
    return terms


cdef inline (int32_t, double) count_known(
    Splitter* splitter, const Node* node, const double* column, const int32_t* order
) noexcept nogil:
    """Missing values sort last. Gives where the others end and their weight, and sets `splitter.known`."""
    cdef Tree* tree = splitter.tree
    cdef int32_t stop = node.stop
    cdef double weight = node.weight
    memcpy(splitter.known, tree.totals, tree.classes * sizeof(double))
    while stop > node.start and isnan(column[order[stop - 1]]):
        stop -= 1
        splitter.known[tree.labels[order[stop]]] -= tree.weights[order[stop]]
        weight -= tree.weights[order[stop]]
    return stop, weight


cdef inline Split numeric_split(
    Splitter* splitter, const Node* node, const double* column, const int32_t* order
) noexcept nogil:
    """The cut with the most gain, less the bits that it takes to say which cut it is."""
    stop, total = count_known(splitter, node, column, order)
    if stop == node.start or column[order[node.start]] == column[order[stop - 1]]:
        return Split(0, 0, 0, False)
    cdef Tree* tree = splitter.tree
    cdef double least = fmax(splitter.min_leaf, fmin(0.1 * total / tree.classes, 25)) - 1e-6
    cdef double terms = 0, below = 0, best = 0, best_below = 0, gain, term, value, following
    cdef int32_t i, row, label, cuts = 0, best_at = -1
    for label in range(tree.classes):
        splitter.passed[label] = 0
        splitter.terms[label] = n_log_n(splitter, splitter.known[label])
        terms += splitter.terms[label]
    cdef double before = n_log_n(splitter, total) - terms, margin = 1e-6 * node.weight
    following = column[order[node.start]]
    for i in range(node.start, stop - 1):
        row = order[min(i + 24, stop - 1)]  # in this order the rows lie all over the memory
        prefetch(&column[row])
        prefetch(&tree.labels[row])
        prefetch(&tree.weights[row])
        row, value, following = order[i], following, column[order[i + 1]]
        label = tree.labels[row]
        below += tree.weights[row]
        splitter.passed[label] += tree.weights[row]
        term = n_log_n(splitter, splitter.passed[label])
        term += n_log_n(splitter, splitter.known[label] - splitter.passed[label])
        terms += term - splitter.terms[label]
        splitter.terms[label] = term
        if value < following and below >= least and total - below >= least:
            cuts += 1
            gain = before + terms - n_log_n(splitter, below) - n_log_n(splitter, total - below)
            if gain > best + margin:
                best, best_at, best_below = gain, i, below
    if best_at < 0 or best - log2(cuts) <= margin:
        return Split(0, 0, 0, False)
    best -= log2(cuts)
    value, following = column[order[best_at]], column[order[best_at + 1]]
    # A hair past the middle, so that rounding cannot hide a value of the table that lies just there.
    cdef double middle = value * 0.4999999 + following * 0.5000001
    term = n_log_n(splitter, node.weight) - n_log_n(splitter, node.weight - total)
    term = term - n_log_n(splitter, best_below) - n_log_n(splitter, total - best_below)
    return Split(best / node.weight, best / term, middle if value <= middle < following else value, True)


cdef inline Split nominal_split(
    Splitter* splitter, const Node* node, const double* column, const int32_t* order
) noexcept nogil:
    """A branch for each category, of which two must hold `min_leaf`."""
    cdef Tree* tree = splitter.tree
    stop, total = count_known(splitter, node, column, order)
    cdef double spread = n_log_n(splitter, node.weight) - n_log_n(splitter, node.weight - total), weight = 0
    cdef double gain = n_log_n(splitter, total) - class_terms(splitter, splitter.known)
    cdef int32_t i, row, large = 0
    memset(splitter.passed, 0, tree.classes * sizeof(double))
    for i in range(node.start, stop):
        row = order[i]
        weight += tree.weights[row]
        splitter.passed[tree.labels[row]] += tree.weights[row]
        if i + 1 == stop or column[order[i + 1]] != column[row]:
            gain -= n_log_n(splitter, weight) - class_terms(splitter, splitter.passed)
            spread -= n_log_n(splitter, weight)
            large += not exceeds(splitter.min_leaf, weight)
            weight = 0
            memset(splitter.passed, 0, tree.classes * sizeof(double))
    if large < 2 or not exceeds(gain, 0):
        return Split(0, 0, 0, large >= 2)
    return Split(gain / node.weight, gain / spread, 0, True)
