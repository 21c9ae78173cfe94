// Shows a view of the run. All that comes from the run is set as text, never as markup.
import { drawCamera, drawCurve, drawPlan } from "./drawings.js";

export const byId = (id) => document.getElementById(id);
const fixed = (value, digits) => value?.toFixed(digits) ?? "–";
const signed = (value) => (value > 0 ? "+" : "") + Number(value.toFixed(2));
const share = (value, low, high) => `${100 * Math.min(Math.max((value - low) / (high - low || 1), 0), 1)}%`;

export function setText(element, text) {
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

export const outcomeText = ({ how, helped }) => how + (helped ? " (a person drove)" : "");

export function showView(view) {
  if (!view.axes) return;
  document.body.classList.toggle("by-hand", view.by_hand);
  const { task, person } = view.rewards;
  setText(byId("rewards"), `task ${signed(task)}, yours ${signed(person)}`);
  const noPicture = view.no_camera ? "this robot has none" : "no picture here: detections only";
  setText(byId("camera-note"), view.frame ? "" : noPicture);
  drawCamera(byId("camera"), view.frame, view.detections);
  drawPlan(byId("plan"), view.plan);
  showCurve(view.curve);
  showOutcomes(view.outcomes);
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

function showOutcomes(outcomes) {
  fill("outcomes", outcomes.map((outcome) => [
    outcome.episode,
    { text: outcomeText(outcome), kind: outcome.success ? "success" : "" },
    `${fixed(outcome.seconds, 1)} s`,
  ]).reverse());
}

function whyChosen({ values, choice, status }) {
  if (!values) return "no learner has decided";
  if (status === "person") return "a person is choosing";
  if (choice === null) return "at the last move";
  if (values.exploring) return "exploring: not the best action";
  return values.deciding === null ? "no preference here yet" : `layer ${values.deciding + 1} is deciding`;
}

function showValues(view) {
  const { values, choices, choice } = view, layers = values?.axes;
  setText(byId("values-note"), whyChosen(view));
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
    ...choices.map((text, a) => [{ text, kind: a === choice ? "chosen" : "" }, ...columns.map((c) => c[a])]),
  ], true);
  fill("layers", layers.map((axes, layer) => [name(layer, layer + 1), name(layer, axes.join(", "))]));
}

function showSenses({ axes, state, ranges }) {
  fill("state", axes.map(({ name, low, high, unseen, unit }, i) => {
    const value = state[i] ?? null;
    if (value === null || value === unseen) return [name, { kind: "bar" }, value === null ? "–" : "unseen"];
    return [name, { kind: "bar", share: share(value, low, high) }, `${fixed(value, 2)} ${unit}`];
  }));
  fill("ranges", ranges.map(({ name, range, reach, near }) => {
    const warn = range === null || near ? "warn" : "";
    return [
      name,
      { kind: `bar ${warn}`, share: share(range, 0, reach) },
      { text: range >= reach ? "clear" : `${fixed(range, 2)} m`, kind: warn },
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
