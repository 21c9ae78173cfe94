cdef class Command:
    cdef public double left, right, neck


cdef class Scan:
    cdef public double time
    cdef public tuple ranges


cdef class Reading:
    cdef public double time, left, right, neck
    cdef public tuple ir, beacon
    cdef public double battery
    cdef public tuple ir_counts
    cdef public dict scans


cdef class Detection:
    cdef public double x, distance
    cdef public object rotation, left, right


cdef class Sighting:
    cdef public double time
    cdef public dict objects
    cdef public object picture
