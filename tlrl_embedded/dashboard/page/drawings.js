// The canvases: a simulated world from above, the camera with its detections, and the learning curve.
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
let shown, decoding = false;
const decode = (jpeg) => createImageBitmap(new Blob([Uint8Array.from(atob(jpeg), (letter) => letter.charCodeAt(0))]));

export async function drawPlan(canvas, plan) {
  canvas.hidden = !plan;
  if (!plan) return;
  const picture = await decode(plan);
  canvas.getContext("2d").drawImage(picture, 0, 0, canvas.width, canvas.height);
  picture.close();
}

export async function drawCamera(canvas, frame, detections) {
  const wanted = frame + JSON.stringify(detections);
  if (decoding || wanted === shown) return;
  [shown, decoding] = [wanted, true];
  try {
    const picture = frame && (await decode(frame));
    canvas.height = canvas.width * (picture ? picture.height / picture.width : 0.75);
    const pen = canvas.getContext("2d");
    if (picture) pen.drawImage(picture, 0, 0, canvas.width, canvas.height);
    else drawHorizon(pen, canvas);
    const farthestFirst = [...detections.entries()].sort(([, a], [, b]) => b.distance - a.distance);
    for (const [row, detection] of farthestFirst) drawDetection(pen, canvas, detection, row, !picture);
    detections.forEach((detection, row) => drawLabel(pen, canvas, detection, row));
    picture?.close();
  } finally {
    decoding = false;
  }
}

function drawHorizon(pen, { width, height }) {
  pen.fillStyle = colour("page");
  pen.fillRect(0, 0, width, height);
  pen.fillStyle = colour("line");
  pen.fillRect(0, height / 2, width, height / 2);
}

function drawDetection(pen, { width, height }, { x, distance, left, right, target }, row, alone) {
  const across = x * width, top = 10 + 38 * row;
  pen.strokeStyle = pen.fillStyle = colour(target ? "amber" : "blue");
  pen.lineWidth = 2;
  line(pen, [[across, top + 30], [across, height]]);
  pen.setLineDash([6, 8]);
  for (const edge of [left, right]) if (edge !== null) line(pen, [[edge * width, top], [edge * width, height]]);
  pen.setLineDash([]);
  if (alone) {
    const radius = Math.min(14 / distance, height / 4);
    pen.beginPath();
    pen.arc(across, height / 2 + radius / 2, radius, 0, 2 * Math.PI);
    pen.fill();
  }
}

function drawLabel(pen, { width }, { name, x, distance, target }, row) {
  const across = x * width, top = 10 + 38 * row, text = `${name} ${distance?.toFixed(2)} m`;
  pen.fillStyle = colour(target ? "amber" : "blue");
  pen.font = "600 21px system-ui, sans-serif";
  const wide = pen.measureText(text).width + 16, start = Math.max(0, Math.min(across - wide / 2, width - wide));
  pen.fillRect(start, top, wide, 30);
  pen.fillStyle = colour("page");
  pen.fillText(text, start + 8, top + 22);
}

export function drawCurve(canvas, { points, episodes }) {
  const pen = canvas.getContext("2d"), left = 84, right = canvas.width - 12, top = 16, bottom = canvas.height - 40;
  const last = Math.min(episodes, Math.max(10, 2 * (points.at(-1)?.[0] ?? 0)));
  const place = ([episode, rate]) => [left + ((right - left) * episode) / last, bottom - (bottom - top) * rate];
  pen.clearRect(0, 0, canvas.width, canvas.height);
  Object.assign(pen, { font: "24px system-ui, sans-serif", textAlign: "right", lineWidth: 2, lineJoin: "round" });
  Object.assign(pen, { fillStyle: colour("dim"), strokeStyle: colour("line") });
  for (const rate of [0, 0.5, 1]) {
    line(pen, [place([0, rate]), place([last, rate])]);
    pen.fillText(`${100 * rate}%`, left - 8, place([0, rate])[1] + 8);
  }
  pen.fillText(`episode ${last}`, right, canvas.height - 8);
  Object.assign(pen, { fillStyle: colour("green"), strokeStyle: colour("green"), lineWidth: 4 });
  line(pen, points.map(place));
  if (!points.length) return;
  pen.beginPath();
  pen.arc(...place(points.at(-1)), 7, 0, 2 * Math.PI);
  pen.fill();
}

function line(pen, points) {
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  pen.stroke();
}
