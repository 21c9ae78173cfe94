from tlrl_embedded.sim.eye cimport GeometricEye
from tlrl_embedded.sim.robot cimport SimRobot
from tlrl_embedded.sim.scene cimport Scene
from tlrl_embedded.tasks.guidance.follower cimport Follower


cdef class GuidanceScene(Scene):
    cdef Follower _follower
    cdef SimRobot _robot
    cdef GeometricEye _eye

    cpdef void steer(self)
