// The header: what the robot is doing as far as the page knows, what to do next, and what STOP can do.
import { byId, outcomeText, setText } from "./panels.js";

const STATUS = {
  policy: "The policy is driving",
  person: "A person is driving",
  resting: "Waiting for a key",
  opening: "Opening the robot",
  resetting: "Resetting by itself",
  "low battery": "Low battery: goes on by itself once charged",
  between: "Between episodes",
  stopped: "Stopped",
};
const NEW_LINK = "STOP cannot reach the robot from here. Open the whole link that the command printed.";
const OTHER_WAYS = "use the stop pin, or Ctrl-C in the terminal";

// The [kind, status, advice].
function describe({ link, view, stop }) {
  if (link === "no token") return ["expired", "This page needs the token in the link", NEW_LINK];
  if (link === "expired") return ["expired", "This link has expired", `Another run has this address. ${NEW_LINK}`];
  if (view?.ending) return [`ended ${view.ending.how}`, view.ending.text, view.ending.advice];
  if (link === "live") return describeRun(view);
  if (link === "connecting") return ["connecting", "Connecting"];
  const [cause, advice] = link === "full" ?
    ["Too many pages are open", "Close one to watch from here. STOP works all the same."] :
    ["No connection", `The run has ended, or the network is down. To stop the robot now, ${OTHER_WAYS}.`];
  if (stop === "delivered" || view?.status === "stopped") {
    return ["stopped", `Stopped. ${cause}`, "It stays stopped unless another page resumes it. Resume needs a connection."];
  }
  return ["offline", stop === "sending" ? `${cause}: STOP has not got through` : cause, advice];
}

function describeRun({ status, fault, by_hand, asks, driver, client, lapsed }) {
  if (fault && status === "stopped") return [status, STATUS[status], `Fault: ${fault}. Resume waits for the robot.`];
  if (fault) return ["fault", `Fault: ${fault}`];
  if (lapsed && status === "stopped") return [status, STATUS[status], "A page was cut off while it was driving."];
  if (status === "person" && driver && driver !== client) return [status, "Another page is driving"];
  if (status === "resting" && !by_hand) return ["handback", "The policy drives in 1 s"];
  if (status === "between" && asks) return [status, STATUS[status], "If the terminal asks, press Enter there."];
  return [status, STATUS[status]];
}

function describeEpisode({ episode, episodes, outcomes, ending }) {
  if (!episode) return "";
  const last = outcomes.at(-1), ended = last && outcomeText(last);
  if (ending) return last ? `Episode ${last.episode}: ${ended}` : "";
  return `Episode ${episode}${episodes ? ` of ${episodes}` : ""}${last ? ` · last: ${ended}` : ""}`;
}

export function showHeader(known) {
  const { link, view, stop } = known, [kind, status, advice = ""] = describe(known);
  const over = kind === "expired" || kind.startsWith("ended"), delayed = !over && link === "offline";
  Object.assign(document.body.dataset, { status: kind, link });
  setText(byId("status"), status);
  setText(byId("advice"), advice);
  setText(byId("episode"), view && kind !== "expired" ? describeEpisode(view) : "");
  if (view?.title) setText(byId("title"), (document.title = view.title));

  byId("stop").disabled = over;
  byId("stop").classList.toggle("delayed", delayed);
  setText(byId("stop-note"), !delayed ? "" : stop === "sending" ? "still trying" : "once connected");
  byId("resume").hidden = kind !== "stopped";
  // Either would make it an order for some later time.
  byId("resume").disabled = link !== "live" || Boolean(view.fault);
}
