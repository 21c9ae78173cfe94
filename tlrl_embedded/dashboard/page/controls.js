// The stop, the hold-to-drive keys and the reward buttons.
import { byId, setText } from "./panels.js";

const ARROWS = {
  ArrowUp: ["↑", "forward", "toward"],
  ArrowDown: ["↓", "away"],
  ArrowLeft: ["←", "turn left", "orbit left"],
  ArrowRight: ["→", "turn right", "orbit right"],
};
const NO_MOVE = "Not counted: it came too late for its move";

// A second finger makes no click, so these act as they go down. A keyboard or a screen reader only clicks.
function onPress(id, act) {
  byId(id).onpointerdown = (event) => event.button || byId(id).disabled || act();
  byId(id).onclick = (event) => event.detail || act();
}

export class Controls {
  #send;
  #view = { stamp: 0 };
  #names = "";
  #enabled = false;
  #keys = new Map(); // a key's code -> its action
  #down = new Map(); // each key or finger that is down -> its action, the latest last

  constructor(send) {
    this.#send = send;
    onPress("stop", () => this.#stop());
    onPress("good", () => this.#judge(1));
    onPress("bad", () => this.#judge(-1));
    byId("resume").onclick = () => send(["resume", this.#view.stops]);
    byId("drive-panel").oncontextmenu = (event) => event.preventDefault(); // a finger that is held asks for one
    addEventListener("keydown", (event) => this.#keyDown(event));
    addEventListener("keyup", (event) => {
      if (event.code === "Space") event.preventDefault(); // or it would press a focused Resume
      this.#release(event.code);
    });
    for (const name of ["pointerup", "pointercancel"]) {
      addEventListener(name, (event) => this.#release(event.pointerId));
    }
    for (const name of ["blur", "pagehide"]) addEventListener(name, () => this.#letGo());
    addEventListener("contextmenu", (event) => event.defaultPrevented || this.#letGo());
    document.addEventListener("visibilitychange", () => this.#letGo());
  }

  // Answering each view is what keeps a key held, so a page that cannot see cannot drive.
  update(view) {
    if (view.presses) this.#confirm(view, this.#view.presses ?? view.presses);
    this.#view = view;
    if (this.#names !== JSON.stringify(view.actions)) this.#build(view.actions ?? []);
    // A key that could not drive when it went down must be pressed anew, so that it never drives later.
    const taken = Boolean(view.driver) && view.driver !== view.client;
    const busy = Boolean(view.fault) || ["stopped", "resetting", "low battery", "ended"].includes(view.status);
    this.#enable(!taken && !busy, Boolean(view.presses?.open));
    setText(byId("drive-note"), taken ? "ignored for now" : "");
    [...byId("actions").children].forEach((button, action) => {
      button.classList.toggle("current", action === view.action);
    });
    this.#report();
  }

  disable() {
    if (byId("receipt").className === "sent") this.#receipt("Not confirmed: no connection", "warn");
    this.#enable(false, false);
    this.#letGo();
  }

  #enable(driving, judging) {
    this.#enabled = driving;
    if (!driving) this.#down.clear();
    for (const button of byId("actions").children) button.disabled = !driving;
    byId("good").disabled = byId("bad").disabled = !judging;
  }

  #judge(sign) {
    if (byId("good").disabled) return this.#receipt("Not counted: no move is under way", "warn");
    this.#send(["reward", sign]);
    this.#receipt(`${sign > 0 ? "Good" : "Bad"} sent…`, "sent");
  }

  // Only the run's own counts confirm a press.
  #confirm({ presses, learning }, before) {
    const use = learning ? "" : ", for a recording only";
    for (const [id, name] of [["good", "Good"], ["bad", "Bad"]]) {
      setText(byId(`${id}-count`), presses[id] ? `× ${presses[id]}` : "");
      if (presses[id] > before[id]) this.#receipt(`${name} counted${use}`);
    }
    if (presses.missed > before.missed) this.#receipt(NO_MOVE, "warn");
  }

  #receipt(text, kind = "") {
    setText(byId("receipt"), text);
    byId("receipt").className = kind;
  }

  #build(names) {
    this.#names = JSON.stringify(names);
    this.#keys.clear();
    const hints = names.map((_, action) => (action < 9 ? `${action + 1}` : ""));
    hints.forEach((digit, action) => digit && this.#keys.set(`Digit${digit}`, action));
    for (const [code, [arrow, ...wanted]] of Object.entries(ARROWS)) {
      const action = names.indexOf(wanted.find((name) => names.includes(name)));
      if (action < 0) continue;
      this.#keys.set(code, action);
      hints[action] += ` ${arrow}`;
    }
    byId("actions").replaceChildren(...names.map((name, action) => {
      const button = document.createElement("button"), hint = document.createElement("kbd");
      hint.textContent = hints[action];
      button.append(name, hint);
      button.onpointerdown = (event) => event.button || this.#press(event.pointerId, action);
      return button;
    }));
  }

  #keyDown(event) {
    const stops = ["Space", "Escape"].includes(event.code);
    // Some systems report no release of a key that was down with one of these.
    if (!stops && (event.ctrlKey || event.metaKey || event.altKey)) return this.#letGo();
    if (stops || this.#keys.has(event.code)) event.preventDefault();
    if (event.repeat) return;
    if (stops) this.#stop();
    else if (this.#keys.has(event.code)) this.#press(event.code, this.#keys.get(event.code));
    else if (event.key.toLowerCase() === "g") this.#judge(1);
    else if (event.key.toLowerCase() === "b") this.#judge(-1);
  }

  #stop() {
    if (byId("stop").disabled) return;
    this.#send(["stop"]);
    this.#letGo();
  }

  #press(source, action) {
    if (!this.#enabled) return;
    this.#down.set(source, action);
    this.#report();
  }

  #release(source) {
    if (this.#down.delete(source)) this.#report();
  }

  #letGo() {
    this.#down.clear();
    this.#report();
  }

  #report() {
    const held = [...this.#down.values()].at(-1) ?? null;
    this.#send(["hold", held, this.#view.stamp]);
    [...byId("actions").children].forEach((button, action) => button.classList.toggle("held", action === held));
  }
}
