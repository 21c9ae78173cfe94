"""Settings of the robots that several benchmarks share."""

CHEAP = {
    "camera.latency": 0.2,
    "camera.rate": 15,
    "wheels.lag": 0.3,
    "wheels.dead_band": 0.3,
    "wheels.slip": 0.1,
    "neck.speed_deg": 120,
}
