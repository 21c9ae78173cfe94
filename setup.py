"""Declares the extensions; everything else is in pyproject.toml."""

import os
from functools import partial
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

FIRMWARE = Path("firmware_bridge/firmware/src")


def extension(name: str, *sources: Path) -> Extension:
    return Extension(
        name,
        [str(source) for source in sources],
        depends=[str(header) for folder in {s.parent for s in sources} for header in folder.glob("*.h")],
        include_dirs=["csrc", str(FIRMWARE), numpy.get_include()],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_1_7_API_VERSION")],
        # Fused multiply-adds would make x86, ARM and the interpreter disagree in the last bit.
        extra_compile_args=["-O2", "-g0", "-ffp-contract=off"],
    )


kernels = [extension(f"tlrl_embedded._core.{pyx.stem}", pyx) for pyx in sorted(Path("csrc").glob("*.pyx"))]

# A .py file with a .pxd beside it runs interpreted or compiled.
typed_python = [
    extension(".".join(pxd.with_suffix("").parts), pxd.with_suffix(".py"))
    for pxd in sorted(Path("tlrl_embedded").rglob("*.pxd"))
    if pxd.with_suffix(".py").exists()
]

# Cython's own support code, which would otherwise be half of every extension and of the build's time.
shared = extension("tlrl_embedded._core._shared")

host_firmware = extension(
    "firmware_bridge.emulators.virtual_board",
    Path("firmware_bridge/emulators/virtual_board.pyx"),
    *sorted(FIRMWARE.glob("*.c")),
)

translate = partial(
    cythonize,
    build_dir="build/cython",
    include_path=[".", "csrc"],
    compiler_directives={"language_level": 3, "annotation_typing": False, "infer_types": True},
)

setup(
    ext_modules=[
        *translate([shared, *kernels, *typed_python], shared_utility_qualified_name=shared.name),
        *translate([host_firmware]),  # The bridge is usable alone, so it shares nothing.
    ],
    options={"build_ext": {"parallel": os.cpu_count()}},
)
