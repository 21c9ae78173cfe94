"""Tick lateness at 100 Hz, learning on bench against `tlrl emulate`, with each kind of dashboard client.

Each run lasts 20 s. --short runs only the stalled client, for 1 s.
"""

import asyncio
import json
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
from processes import TLRL, emulated_port

SHORT = "--short" in sys.argv
SECONDS = 1 if SHORT else 20


async def watch(page: aiohttp.ClientWebSocketResponse) -> None:
    async for _ in page:
        await page.send_json(["hold", None, 0])


async def stall(page: aiohttp.ClientWebSocketResponse) -> None:
    """The worst kind: it asks for every view and reads none, so the server's buffers fill."""
    page.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    page._conn.transport.pause_reading()
    while True:
        await page.send_json(["hold", None, 0])
        await asyncio.sleep(1 / 30)


async def attend(link: str, behave, run: subprocess.Popen[str]) -> None:
    address, token = link.split("/#")
    async with aiohttp.ClientSession(address) as client:
        page = await client.ws_connect("/live", protocols=["tlrl", token])
        behaving = asyncio.create_task(behave(page))
        await asyncio.to_thread(run.wait)
        behaving.cancel()
        await asyncio.gather(behaving, return_exceptions=True)


def lateness(folder: Path, behave) -> dict[str, float]:
    line = f"train guidance --on bench --wheels-up --episodes 1 --set time_limit={SECONDS} --overwrite"
    command = [*TLRL, *line.split(), "--robot", folder / "robot.toml", "--out", folder / "run"]
    shown = ["--dashboard-port", "0"] if behave else []
    with subprocess.Popen(
        [*command, *shown], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as run:
        if behave:
            asyncio.run(attend(Path(run.stderr.readline().split()[-1]).read_text().strip(), behave, run))
        if errors := run.stderr.read() * bool(run.wait()):
            sys.exit(errors)
    return json.loads((folder / "run" / "summary.json").read_text())["latency_ms"]


with ExitStack() as stack:
    folder = Path(stack.enter_context(TemporaryDirectory()))
    port = stack.enter_context(emulated_port())
    (folder / "robot.toml").write_text(f'board.port = "{port}"\ncamera.rate = 100')
    print(f"{'In ms':22}{'ticks':>7}{'late p50':>10}{'p99':>8}{'max':>8}{'tick p50':>10}{'p99':>8}")
    clients = {"No dashboard": None, "A client that watches": watch, "A stalled client": stall}
    for title, behave in list(clients.items())[-1 if SHORT else 0 :]:
        stages = lateness(folder, behave)
        late, tick = stages["late"], stages["tick"]
        print(
            f"{title:22}{late['count']:7}{late['p50']:10.3f}{late['p99']:8.3f}{late['max']:8.3f}"
            f"{tick['p50']:10.3f}{tick['p99']:8.3f}"
        )
