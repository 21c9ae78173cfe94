"""Checks an installed package against the clone given, and uses each part of it that is not Python."""

import signal
import subprocess
import sys
from importlib.metadata import files
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

PACKAGES = ("tlrl_embedded", "firmware_bridge", "calibration")
CYTHON_SOURCES = (".pyx", ".pxd")
SOURCE, BIN = Path(sys.argv[1]), Path(sys.executable).parent


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=600).stdout


def tlrl(line: str) -> str:
    return output(BIN / "tlrl", *line.split())


def check_files() -> None:
    """All that the packages hold in git, but for what Cython reads. Extensions, and nothing else."""
    tracked = output("git", "-C", SOURCE, "ls-files", *PACKAGES).splitlines()
    wanted = {name for name in tracked if not name.endswith(CYTHON_SOURCES)}
    installed = {
        str(file)
        for file in files("tlrl-embedded") or ()
        if file.suffix != ".so" and file.parts[0] != ".." and not file.parts[0].endswith(".dist-info")
    }
    assert installed == wanted, f"missing: {wanted - installed}; stray: {installed - wanted}"


def check_demo() -> None:
    tlrl("demo")
    assert Path("runs/demo/guidance.gif").read_bytes().startswith(b"GIF")
    assert "colours" in output(BIN / "tlrl-calibrate", "--help")


def check_firmware() -> None:
    image = Path(tlrl("flash --build-only").strip())
    assert image.is_relative_to(Path.cwd())
    assert image.read_text().startswith(":")
    assert "on avr" in tlrl("run runs/demo/policy.npz --on avr --episodes 1 --set time_limit=1")


def check_service() -> None:
    assert f'ExecStart=:"{BIN}/python' in tlrl("service guidance --out runs/demo")


def check_dashboard() -> None:
    command = [BIN / "tlrl", "drive", "--dashboard-port", "0"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as drive:
        try:
            assert drive.stderr
            notice = next(line for line in drive.stderr if line.startswith("Dashboard:"))
            link = Path(notice.split()[-1]).read_text().strip()
            with build_opener(ProxyHandler({})).open(link, timeout=60) as page:
                assert page.read() == (SOURCE / "tlrl_embedded/dashboard/page/index.html").read_bytes()
        finally:
            drive.send_signal(signal.SIGTERM)


check_files()
check_demo()
check_firmware()
check_service()
check_dashboard()
