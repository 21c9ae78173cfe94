from tlrl_embedded._core.colour_scan cimport ColourScan
from tlrl_embedded.model.values cimport Sighting
from tlrl_embedded.vision.cage cimport cage_from_posts
from tlrl_embedded.vision.collar cimport CollarFinder
from tlrl_embedded.vision.lens cimport Lens
from tlrl_embedded.vision.posts cimport PostFinder
from tlrl_embedded.vision.smeared_collar cimport SmearedCollarFinder


cdef class Detector:
    cdef int _step
    cdef bint _upside_down
    cdef ColourScan _scan
    cdef Lens _lens
    cdef CollarFinder _collar
    cdef SmearedCollarFinder _smeared
    cdef PostFinder _posts
    cdef object _corner, _landmarks
    cdef dict _landmark_boxes

    cpdef Sighting detect(self, frame, double time)
