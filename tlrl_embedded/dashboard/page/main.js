// Keeps the connection to the run, and hands each view to the controls and the panels.
import { Controls } from "./controls.js";
import { showHeader } from "./header.js";
import { showView } from "./panels.js";

const SILENCE_MS = 1000, RETRY_MS = 1000, PATIENCE_MS = 5000;
const REFUSALS = { 403: "expired", 503: "full" };

// All that the page knows. `link` is "connecting", "live", "offline", "full", "expired" or "no token".
// `stop` follows a STOP pressed here, until a view speaks for it: "sending", and then "delivered".
const known = { link: "connecting", view: null, stop: null };
let socket, silence, patience;

// The token leaves the address bar at once, and lasts as long as the tab.
function takeToken() {
  if (location.hash) sessionStorage.token = location.hash.slice(1).replace(/[^\w-]/g, "");
  history.replaceState(null, "", "/");
}

// Null if no answer comes.
function ask(path, method) {
  const headers = { Authorization: `Bearer ${sessionStorage.token}` };
  return fetch(path, { method, headers, signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
}

// No order but a stop is kept for later, or handed to a socket that has fallen silent.
function send(order) {
  if (socket?.readyState === WebSocket.OPEN && (known.link === "live" || order[0] === "stop")) {
    socket.send(JSON.stringify(order));
  }
  if (order[0] === "stop" && known.stop !== "sending") insistOnStop();
}

// A stop also goes by a connection of its own, in case the socket is stuck, until the run has answered.
async function insistOnStop() {
  learn({ stop: "sending" });
  const answer = await ask("stop", "POST");
  if (answer || known.view?.ending) learn({ stop: answer?.ok ? "delivered" : null });
  else setTimeout(insistOnStop, RETRY_MS / 4);
}

const controls = new Controls(send);

// A hidden tab skips only the panels, and catches up when it is shown.
function learn(news) {
  Object.assign(known, news);
  showHeader(known);
  if (known.link !== "live") controls.disable();
  if (known.view && !document.hidden) showView(known.view);
}

function receive(message) {
  const view = JSON.parse(message.data);
  listen();
  learn({ link: "live", view, stop: known.stop === "sending" ? "sending" : null });
  controls.update(view);
  if (view.ending) hangUp();
}

function listen() {
  [silence, patience].forEach(clearTimeout);
  silence = setTimeout(learn, SILENCE_MS, { link: "offline" });
  patience = setTimeout(hangUp, PATIENCE_MS);
}

function hangUp() {
  [silence, patience].forEach(clearTimeout);
  socket.onmessage = socket.onclose = null;
  socket.close();
  retry("offline");
}

// Even after the end, since a new run on this port is one that this page cannot stop.
function retry(link) {
  learn({ link });
  setTimeout(connect, RETRY_MS);
}

async function connect() {
  if (!sessionStorage.token) return learn({ link: "no token" });
  const room = await ask("room", "GET");
  if (!room?.ok) return retry(REFUSALS[room?.status] ?? (known.link === "expired" ? "expired" : "offline"));
  socket = new WebSocket(`ws://${location.host}/live`, ["tlrl", sessionStorage.token]);
  socket.onmessage = receive;
  socket.onclose = hangUp;
  listen();
}

// A new link is another run, so nothing that is known or pending carries over.
addEventListener("hashchange", () => location.reload());
document.addEventListener("visibilitychange", () => learn({}));
takeToken();
connect();
