// Keeps the connection to the run, and hands each view to the controls and the panels.
import { Controls } from "./controls.js";
import { showStatus, showView } from "./panels.js";

const SILENCE_MS = 1000, RETRY_MS = 1000;
let socket, silence, ended = false;

// The token leaves the address bar at once, and lasts as long as the tab.
function takeToken() {
  if (location.hash) sessionStorage.token = location.hash.slice(1).replace(/[^\w-]/g, "");
  history.replaceState(null, "", "/");
}

const ask = (path, method) =>
  fetch(path, { method, headers: { Authorization: `Bearer ${sessionStorage.token}` } });

function send(order) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(order));
  if (order[0] === "stop") insistOnStop();
}

// A stop also goes by a connection of its own, in case the socket is stuck, until the run has answered.
function insistOnStop() {
  ask("stop", "POST").catch(() => ended || setTimeout(insistOnStop, RETRY_MS / 4));
}

const controls = new Controls(send);

function offline(reason = "No connection: a stop cannot get through yet") {
  controls.disable();
  if (!ended) showStatus("offline", reason);
}

function receive(message) {
  const view = JSON.parse(message.data);
  ended = view.status === "ended";
  clearTimeout(silence);
  silence = setTimeout(offline, SILENCE_MS);
  controls.update(view);
  if (!document.hidden) showView(view);
}

function retry(reason) {
  clearTimeout(silence);
  offline(reason);
  setTimeout(connect, RETRY_MS);
}

async function connect() {
  const room = await ask("room", "GET").catch(() => null);
  if (!room?.ok) return retry(await room?.text());
  socket = new WebSocket(`ws://${location.host}/live`, ["tlrl", sessionStorage.token]);
  socket.onmessage = receive;
  socket.onclose = () => retry();
}

addEventListener("hashchange", takeToken);
takeToken();
connect();
