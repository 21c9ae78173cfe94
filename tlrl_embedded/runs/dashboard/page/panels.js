// Shows a view of the run. All that comes from the run is set as text, never as markup.
import { drawCamera, drawCurve } from "./drawings.js";

const STATUS = {
  policy: "The policy is driving",
  person: "A person is driving",
  resting: "Waiting for a key",
  opening: "Opening the robot",
  resetting: "Resetting by itself",
  "low battery": "Low battery: goes on by itself once charged",
  between: "Between episodes",
  stopped: "Stopped",
  ended: "The run has ended",
};
const byId = (id) => document.getElementById(id);
const fixed = (value, digits) => value?.toFixed(digits) ?? "–";
const signed = (value) => (value > 0 ? "+" : "") + Number(value.toFixed(2));
const share = (value, low, high) => `${100 * Math.min(Math.max((value - low) / (high - low || 1), 0), 1)}%`;

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// A cell is text, or { text, kind, share }.
function fill(id, rows, headed = false) {
  const table = byId(id);
  while (table.rows.length > rows.length) table.deleteRow(-1);
  rows.forEach((cells, r) => {
    const row = table.rows[r] ?? table.insertRow();
    row.className = headed && r === 0 ? "head" : "";
    while (row.cells.length > cells.length) row.deleteCell(-1);
    cells.forEach((given, c) => {
      const cell = row.cells[c] ?? row.insertCell();
      const { text = "", kind = "", share = "0%" } = typeof given === "object" ? given : { text: given };
      setText(cell, `${text}`);
      cell.className = kind;
      cell.style.setProperty("--share", share);
    });
  });
}

export function showStatus(kind, text) {
  document.body.dataset.status = kind;
  setText(byId("status"), text);
}

export function showView(view) {
  document.title = view.title;
  setText(byId("title"), view.title);
  if (view.fault && view.status === "between") showStatus("fault", `Fault: ${view.fault}`);
  else showStatus(view.status, STATUS[view.status]);
  if (!view.axes) return;
  document.body.classList.toggle("by-hand", view.by_hand);
  const { episode, person } = view.rewards;
  setText(byId("rewards"), `${signed(episode)} this episode, ${signed(person)} yours`);
  setText(byId("camera-note"), view.frame ? "" : "no picture here: detections only");
  drawCamera(byId("camera"), view.frame, view.detections);
  showCurve(view.curve);
  showValues(view);
  showSenses(view);
  showHealth(view);
}

function showCurve(curve) {
  const [episodes, rate] = curve.points.at(-1) ?? [];
  const note = episodes ? `${Math.round(100 * rate)}% at episode ${episodes}` : "no episode has ended";
  setText(byId("curve-note"), note);
  drawCurve(byId("curve"), curve);
}

function showValues({ values, actions, action }) {
  const layers = values?.axes;
  const why = !values ? "no learner has decided" :
    values.deciding === null ? "no preference here yet" : `layer ${values.deciding + 1} is deciding`;
  setText(byId("values-note"), why);
  if (!values) return fill("values", []), fill("layers", []);
  const name = (layer, text) => ({ text, kind: layer === values.deciding ? "deciding" : "" });
  const columns = [...values.layers, values.combined].map((column) => {
    const low = Math.min(...column), high = Math.max(...column);
    return column.map((value) => ({
      text: fixed(value, 2),
      kind: value === high && high > low ? "heat best" : "heat",
      share: share(value, low, high),
    }));
  });
  fill("values", [
    ["layer", ...layers.map((_, layer) => name(layer, layer + 1)), "all"],
    ...actions.map((text, a) => [{ text, kind: a === action ? "chosen" : "" }, ...columns.map((c) => c[a])]),
  ], true);
  fill("layers", layers.map((axes, layer) => [name(layer, layer + 1), name(layer, axes.join(", "))]));
}

function showSenses({ axes, state, ir }) {
  fill("state", axes.map(({ name, low, high, unseen, unit }, i) => {
    const value = state[i] ?? null;
    if (value === null || value === unseen) return [name, { kind: "bar" }, value === null ? "–" : "unseen"];
    return [name, { kind: "bar", share: share(value, low, high) }, `${fixed(value, 2)} ${unit}`];
  }));
  fill("ir", ir.ranges.map((range, i) => {
    const warn = range === null || range < ir.stop ? "warn" : "";
    return [
      `${signed(ir.angles[i])}°`,
      { kind: `bar ${warn}`, share: share(range, 0, ir.reach) },
      { text: range >= ir.reach ? "clear" : `${fixed(range, 2)} m`, kind: warn },
    ];
  }));
}

function showHealth({ timing, period, link }) {
  setText(byId("timing-note"), `ms, of ${fixed(period, 1)}`);
  const cell = (ms) => ({ text: fixed(ms, ms < 10 ? 2 : 0), kind: ms > period ? "warn" : "" });
  const stages = Object.entries(timing).map(([stage, { p50, p99, max }]) => [stage, ...[p50, p99, max].map(cell)]);
  fill("timing", [["", "p50", "p99", "max"], ...stages], true);
  fill("link", Object.entries(link).map(([name, value]) => [name.replaceAll("_", " "), value ?? "–"]));
}
