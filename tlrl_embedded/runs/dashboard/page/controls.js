// The stop, the hold-to-drive keys and the reward buttons.
const ARROWS = {
  ArrowUp: ["↑", "forward", "toward"],
  ArrowDown: ["↓", "away"],
  ArrowLeft: ["←", "turn left", "orbit left"],
  ArrowRight: ["→", "turn right", "orbit right"],
};
const byId = (id) => document.getElementById(id);

export class Controls {
  #send;
  #view = { stamp: 0 };
  #names = "";
  #enabled = false;
  #keys = new Map(); // a key's code -> its action
  #down = new Map(); // each key or finger that is down -> its action, the latest last

  constructor(send) {
    this.#send = send;
    byId("stop").onpointerdown = () => this.#stop();
    byId("stop").onclick = (event) => event.detail || this.#stop(); // a keyboard or a screen reader
    byId("resume").onclick = () => send(["resume", this.#view.stops]);
    byId("good").onclick = () => send(["reward", 1]);
    byId("bad").onclick = () => send(["reward", -1]);
    byId("actions").oncontextmenu = (event) => event.preventDefault();
    addEventListener("keydown", (event) => this.#keyDown(event));
    addEventListener("keyup", (event) => {
      if (event.code === "Space") event.preventDefault(); // or it would press a focused Resume
      this.#release(event.code);
    });
    for (const name of ["pointerup", "pointercancel"]) {
      addEventListener(name, (event) => this.#release(event.pointerId));
    }
    for (const name of ["blur", "pagehide", "contextmenu"]) addEventListener(name, () => this.#letGo());
    document.addEventListener("visibilitychange", () => this.#letGo());
  }

  // Answering each view is what keeps a key held, so a page that cannot see cannot drive.
  update(view) {
    this.#view = view;
    if (this.#names !== JSON.stringify(view.actions)) this.#build(view.actions);
    this.#enable(!["stopped", "resetting", "low battery", "ended"].includes(view.status));
    // A reward belongs to a step, so there must be one.
    byId("good").disabled = byId("bad").disabled = !["policy", "person"].includes(view.status);
    byId("resume").hidden = view.status !== "stopped";
    [...byId("actions").children].forEach((button, action) => {
      button.classList.toggle("current", action === view.action);
    });
    this.#report();
  }

  disable() {
    this.#enable(false);
    this.#letGo();
  }

  #enable(enabled) {
    this.#enabled = enabled;
    if (!enabled) this.#down.clear();
    for (const button of document.querySelectorAll("main button")) button.disabled = !enabled;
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
    else if (event.key.toLowerCase() === "g") byId("good").click();
    else if (event.key.toLowerCase() === "b") byId("bad").click();
  }

  #stop() {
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
