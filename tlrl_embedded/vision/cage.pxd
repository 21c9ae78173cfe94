cimport cython
from libc cimport math

from tlrl_embedded.model.geometry cimport bearing_of, length, wrap
from tlrl_embedded.model.values cimport Detection


@cython.locals(first=Detection, last=Detection, x=double, distance=double)
cpdef Detection cage_from_posts(Detection left, Detection middle, Detection right, double focal)
