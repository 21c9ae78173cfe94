"""Who the server admits, tried with an ordinary client on loopback."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import aiohttp
import pytest
from click.testing import CliRunner

from tlrl_embedded.cli.main import tlrl
from tlrl_embedded.dashboard import session as server_session
from tlrl_embedded.dashboard.server import (
    MAX_CLIENTS,
    MAX_CONNECTIONS,
    MAX_MESSAGES_A_SECOND,
    names_this_computer,
)


def with_client(run, visit):
    async def session():
        async with aiohttp.ClientSession(run.address) as client, asyncio.timeout(60):
            await visit(client)

    asyncio.run(session())


def join(client, token, **more):
    return client.ws_connect("/live", protocols=["tlrl", token], **more)


async def closed(link):
    async for _ in link:
        pass
    return link.closed


def test_nothing_but_the_page_is_served_without_the_token_or_to_another_site(start):
    run = start()
    bearer = {"Authorization": f"Bearer {run.token}"}
    refused = [
        {},
        {"Authorization": "Bearer é"},
        {"Authorization": f"Bearer {run.token[:-1]}"},
        bearer | {"Origin": "http://other.example"},
        bearer | {"Origin": "null"},
        bearer | {"Origin": "http://127.0.0.1:1"},
        bearer | {"Host": "other.example", "Origin": "http://other.example"},
    ]

    async def visit(client):
        for headers in refused:
            assert (await client.post("/stop", headers=headers)).status == 403
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                await client.ws_connect("/live", headers=headers)
        page = await client.get("/")
        assert run.token not in await page.text()
        assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
        assert page.headers["Referrer-Policy"] == "no-referrer"
        assert not any(name.startswith("Access-Control") for name in page.headers)
        assert (await client.get("/server.py")).status == 404
        assert run.arbiter.stops == 0
        tunnelled = bearer | {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
        assert (await client.post("/stop", headers=tunnelled)).status == 204

    with_client(run, visit)
    run.wait_for(lambda: run.arbiter.stopped)
    assert run.address.startswith("http://127.0.0.1:")
    assert run.token not in run.told
    assert run.link_file.stat().st_mode & 0o077 == 0


def test_the_lan_adds_only_addresses_and_the_computers_own_names(monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "Robot")
    for host in "192.168.1.7", "robot", "robot.local":
        assert names_this_computer(host, lan=True)
        assert not names_this_computer(host, lan=False)
    for host in "robot.other.example", "localhost.other.example", "":
        assert not names_this_computer(host, lan=True)


def test_clients_and_their_messages_are_bounded(start):
    run = start()

    async def visit(client):
        for bad in "x" * 1000, "{", '["reward", 1000]', '["hold", 0, NaN]', '["hold", "0", 1]', '["resume"]':
            async with join(client, run.token) as link:
                await link.send_str(bad)
                assert await closed(link)
        async with join(client, run.token) as link:
            for _ in range(5 * MAX_MESSAGES_A_SECOND):
                await link.send_str('["resume", 9]')
            assert await closed(link)
        links = [await join(client, run.token) for _ in range(MAX_CLIENTS)]
        with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
            await join(client, run.token)
        port = int(run.address.rpartition(":")[2])
        idle = []
        for _ in range(MAX_CONNECTIONS + 3):
            idle.append(await asyncio.open_connection("127.0.0.1", port))
            idle[-1][1].write(b"GET /room HTTP/1.1\r\nHost: localhost\r\n\r\n")
            await idle[-1][0].readuntil(b"tlrl gave.")
        assert (await client.post("/stop", headers={"Authorization": f"Bearer {run.token}"})).status == 204
        assert await idle[0][0].read() == b""
        for _, writer in idle:
            writer.close()
        assert (await links[0].receive_json())["title"] == "Running guidance on sim"

    with_client(run, visit)
    run.wait_for(lambda: run.arbiter.stopped)
    assert not any(decision.added_reward for decision in run.decisions)


def test_a_stalled_client_gets_no_backlog_and_holds_up_neither_the_loop_nor_another(start):
    run = start()

    async def visit(client):
        async with join(client, run.token) as stalled, join(client, run.token) as lively:
            first = await stalled.receive_json()
            for _ in range(5):
                newest = await lively.receive_json()
                await lively.send_json(["hold", None, 0])
            await stalled.send_json(["hold", None, 0])
            assert (await stalled.receive_json())["stamp"] >= newest["stamp"] > first["stamp"]

    with_client(run, visit)
    run.wait_ticks(2)


def test_the_loop_ticks_on_while_the_whole_server_is_frozen_and_stops_if_it_dies(start, monkeypatch):
    servers, popen, write, writing = [], subprocess.Popen, server_session._write, threading.Event()

    def write_more_than_a_pipe_holds(view, pipe):
        writing.set()
        write(view | {"padding": " " * 2**20}, pipe)

    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: servers.append(popen(*a, **k)) or servers[-1])
    run = start()
    os.kill(servers[-1].pid, signal.SIGSTOP)
    monkeypatch.setattr(server_session, "_write", write_more_than_a_pipe_holds)
    assert writing.wait(60)
    run.wait_ticks(20)
    servers[-1].kill()
    run.wait_for(lambda: run.ended_by)
    assert "dashboard's server has died" in str(run.ended_by)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("drive --on hardware --robot robot.toml --dashboard-port {port}", "port {port} is in use"),
        ("train guidance --dashboard --dashboard-port {port} --out run", "port {port} is in use"),
        ("train capture --dashboard --out run", "capture has no robot"),
        ("train guidance --dashboard --seeds 2 --out run", "leave out --seeds"),
        ("drive capture", "capture has no robot"),
    ],
)
def test_bad_input_is_refused_before_the_robot_is_opened(line, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "robot.toml").write_text('board.port = "absent"\ncamera.source = "absent.avi"')
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(tlrl, line.format(port=port).split())
    assert result.exit_code == 2
    assert cause.format(port=port) in result.stderr
    assert not (tmp_path / "run" / "policy.npz").exists()


def test_tlrl_drive_records_what_a_client_drives(tmp_path):
    line = "drive --dashboard-port 0 --episodes 1 --set time_limit=0.5 --record --out"
    command = [sys.executable, "-m", "tlrl_embedded", *line.split(), tmp_path]

    async def drive(link):
        address, token = link.split("/#")
        async with aiohttp.ClientSession(address) as client, join(client, token) as page, asyncio.timeout(60):
            with suppress(ConnectionError):
                async for view in page:
                    await page.send_json(["hold", 4, view.json()["stamp"]])

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            asyncio.run(drive(Path(process.stderr.readline().split()[-1]).read_text().strip()))
            assert process.wait(60) == 0
        finally:
            process.kill()
    result = CliRunner().invoke(tlrl, f"train guidance --recordings {tmp_path} --out {tmp_path}/run".split())
    assert "Learned from 1 recorded move" in result.stdout
