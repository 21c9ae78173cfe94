"""Each task's state, primitives and reward, shared by simulator and robot."""
