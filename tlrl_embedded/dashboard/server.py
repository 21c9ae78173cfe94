"""The web server, run as a process by `session`. It admits the page's clients and passes messages on.

Standard input brings one line of settings, and then a line of JSON for each view of the run. Standard output
takes a line for each order that a client with the token has given. It ends when its input does.
"""

import asyncio
import hmac
import ipaddress
import itertools
import json
import logging
import math
import os
import socket
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from aiohttp import WSMsgType, web

PAGE = Path(__file__).with_name("page")
PROTOCOL = "tlrl"
MAX_CLIENTS, MAX_CONNECTIONS = 8, 64
MAX_MESSAGE_BYTES, MAX_MESSAGES_A_SECOND = 256, 100
MAX_VIEW_BYTES = 2**24
HEARTBEAT_SECONDS, FAREWELL_SECONDS = 10.0, 0.5
LAPSE_SECONDS = 1.0
"""A page that holds a key counts as cut off after this long a silence: before a policy would take over."""
KILLED = {
    "how": "killed",
    "text": "The run was killed, or crashed",
    "advice": "A board that hears nothing stops its motors. See the terminal, and start the run again there.",
}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-store",
}

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def names_this_computer(host: str, lan: bool) -> bool:
    """Another site can point a name of its own at us, but it cannot own an address or one of these names."""
    try:
        return ipaddress.ip_address(host).is_loopback or lan
    except ValueError:
        own = socket.gethostname().lower()
        return host == "localhost" or (lan and host in (own, f"{own.partition('.')[0]}.local"))


def parse_order(text: str) -> list[object] | None:
    """The order that a client's message holds, or None if it is no order."""
    with suppress(ValueError, OverflowError):
        match order := json.loads(text):
            case ["stop"] | ["resume", int()] | ["reward", 1 | -1]:
                return list(order)
            case ["hold", int() | None, int() | float() as seen] if math.isfinite(seen):
                return list(order)
    return None


class Client:
    """Gets a view only once it has answered the last, so a slow one skips views and nothing queues up."""

    def __init__(self, number: int, link: web.WebSocketResponse, transport: asyncio.Transport | None) -> None:
        self.number, self.link, self.transport = number, link, transport
        self.seen = time.monotonic()
        """The stamp in its latest answer. Messages keep their order, so this dates any that follow."""
        self.holding = False
        self.answered, self.behind = asyncio.Event(), asyncio.Event()
        self.answered.set()
        self._second, self._messages = 0, 0

    async def show(self, view: str) -> None:
        """The view, which is a JSON object, with the client's own number added."""
        with suppress(ConnectionError):
            await self.link.send_str(f'{{"client":{self.number},{view[1:]}')

    def too_fast(self) -> bool:
        second = int(time.monotonic())
        self._second, self._messages = second, 1 + self._messages * (second == self._second)
        return self._messages > MAX_MESSAGES_A_SECOND


class Server:
    def __init__(self, token: str, lan: bool) -> None:
        self._token, self._lan = token.encode(), lan
        self._clients: dict[int, Client] = {}
        self._numbers = itertools.count(1)
        self._view = "{}"
        self._files = {f"/{path.name}": path for path in PAGE.iterdir()} | {"/": PAGE / "index.html"}

    async def serve(self, listener: socket.socket, views: asyncio.StreamReader) -> None:
        app = web.Application(middlewares=[self._from_our_page], client_max_size=MAX_MESSAGE_BYTES)
        app.on_response_prepare.append(self._add_headers)
        app.add_routes([web.get(name, self._file) for name in self._files])
        app.add_routes(
            [web.get("/room", self._room), web.get("/live", self._live), web.post("/stop", self._stop)]
        )
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await asyncio.get_running_loop().create_server(lambda: self._accept(runner), sock=listener)
        self._tell(0, ["ready"])
        while (line := await views.readline()).endswith(b"\n"):
            self._view = line.decode()
            for client in self._clients.values():
                client.behind.set()
                if time.monotonic() > client.seen + LAPSE_SECONDS:
                    self._cut_off(client)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._say_farewell(), FAREWELL_SECONDS)

    async def _say_farewell(self) -> None:
        """Even a page that is asleep gets the last view, and finds it on waking. One that has it hangs up."""
        last = self._view = json.dumps({"ending": KILLED} | json.loads(self._view) | {"status": "ended"})
        await asyncio.gather(
            *(client.show(last) for client in self._clients.values() if client.link.prepared)
        )
        while self._clients:
            await asyncio.sleep(0.01)

    def _accept(self, runner: web.AppRunner) -> asyncio.Protocol:
        """Makes room by dropping the oldest connections that have shown no token."""
        assert runner.server is not None
        admitted = [client.transport for client in self._clients.values()]
        others = [c.transport for c in runner.server.connections if c.transport not in (None, *admitted)]
        for transport in filter(None, others[:-MAX_CONNECTIONS]):
            transport.abort()
        return runner.server()

    @web.middleware
    async def _from_our_page(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not names_this_computer(request.url.host or "", self._lan):
            raise web.HTTPForbidden(text="Open the dashboard by the computer's own name or address.")
        if request.headers.get("Origin") not in (None, f"http://{request.host}"):
            raise web.HTTPForbidden(text="Other sites' pages may not use the dashboard.")
        return await handler(request)

    async def _add_headers(self, _: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(HEADERS)

    def _require_token(self, request: web.Request) -> None:
        """A browser lets a WebSocket set no header but its list of protocols."""
        header = request.headers.get("Authorization") or request.headers.get("Sec-WebSocket-Protocol", "")
        offered = header.replace(",", " ").rpartition(" ")[2]
        if not hmac.compare_digest(offered.encode(errors="replace"), self._token):
            raise web.HTTPForbidden(text="This needs the token in the link that tlrl gave.")

    async def _file(self, request: web.Request) -> web.StreamResponse:
        return web.FileResponse(self._files[request.path])

    async def _room(self, request: web.Request) -> web.Response:
        """Whether `/live` would admit this client. A browser hides why a WebSocket was refused."""
        self._require_token(request)
        if len(self._clients) >= MAX_CLIENTS:
            raise web.HTTPServiceUnavailable(text=f"{MAX_CLIENTS} pages are open already. Close one.")
        return web.Response(status=204)

    async def _stop(self, request: web.Request) -> web.Response:
        self._require_token(request)
        self._tell(0, ["stop"])
        return web.Response(status=204)

    async def _live(self, request: web.Request) -> web.StreamResponse:
        await self._room(request)
        link = web.WebSocketResponse(
            protocols=[PROTOCOL], max_msg_size=MAX_MESSAGE_BYTES, heartbeat=HEARTBEAT_SECONDS, compress=False
        )
        number = next(self._numbers)
        client = self._clients[number] = Client(number, link, request.transport)
        try:
            await link.prepare(request)
            showing = asyncio.create_task(self._show(client))
            try:
                await self._listen(client)
            finally:
                showing.cancel()
        finally:
            del self._clients[number]
            self._cut_off(client)
            self._tell(number, ["hold", None, 0])
        return link

    async def _listen(self, client: Client) -> None:
        async for message in client.link:
            order = parse_order(message.data) if message.type is WSMsgType.TEXT else None
            if order is None or (client.too_fast() and order != ["stop"]):
                return
            match order:
                case ["hold", action, int() | float() as seen]:
                    client.holding, client.seen = action is not None, seen
                    client.answered.set()
                case ["resume" | "reward", _]:
                    order.append(client.seen)
            self._tell(client.number, order)

    async def _show(self, client: Client) -> None:
        while await client.answered.wait() and await client.behind.wait():
            client.answered.clear()
            client.behind.clear()
            await client.show(self._view)

    def _cut_off(self, client: Client) -> None:
        if client.holding:
            client.holding = False
            self._tell(client.number, ["lapse"])

    def _tell(self, client: int, order: list[object]) -> None:
        with suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), json.dumps([client, *order]).encode() + b"\n")


async def main() -> None:
    logging.disable()  # A malformed request's report would quote its headers.
    lines = asyncio.StreamReader(MAX_VIEW_BYTES)
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    settings = json.loads(await lines.readline())
    listener = socket.socket(fileno=settings["listener"])
    await Server(settings["token"], settings["lan"]).serve(listener, lines)


if __name__ == "__main__":
    asyncio.run(main())
