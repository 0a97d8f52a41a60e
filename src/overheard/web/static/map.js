// Zoom and move the map. Dots are placed in per cent of an inner plane, so enlarging the plane
// spreads them and leaves their size alone. The view and the groups picked are kept in the
// URL, to be shared. With an artist chosen, the view is measured from that artist, wherever it is.

const MAX_ZOOM = 60;
const MAX_LABELS = 120;
const LABEL_HEIGHT = 16;
const BOLD_WIDTH = 1.1;
// 0, then one line up, one down, two up, and so on.
const SHIFTS = Array.from({ length: 25 }, (_, step) => Math.ceil(step / 2) * (step % 2 ? -1 : 1) * (LABEL_HEIGHT + 1));

const frame = document.getElementById("window");
const plane = document.getElementById("plane");
const labels = document.getElementById("labels");
const lettering = document.getElementById("lettering");
const dots = [...plane.children].map((link) => {
  const number = (name) => parseFloat(link.lastElementChild.getAttribute(name));
  return { link, name: link.dataset.name, x: number("cx") / 100, y: number("cy") / 100, radius: number("r") };
});
const chosen = dots.find((dot) => dot.link.matches(".chosen"));
const importance = (dot) => 2 * (dot === chosen) + dot.link.matches(".neighbour");
const byImportance = dots.toSorted((one, other) => importance(other) - importance(one));
const origin = chosen ?? { x: 0, y: 0 };
const groups = [...document.querySelectorAll(".legend button")];
const picked = () => groups.filter((group) => group.ariaPressed === "true");
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `500 12px ${getComputedStyle(frame).fontFamily}`;

// The point of the plane at the middle of the frame, and how many frames wide the plane is.
const view = { x: 0.5, y: 0.5, zoom: 1 };
let pendingDraw, pendingSave;

function save() {
  const address = new URL(location);
  address.searchParams.delete("group");
  for (const group of picked()) address.searchParams.append("group", group.value);
  address.hash = [view.x - origin.x, view.y - origin.y, view.zoom].map((number) => +number.toFixed(4));
  history.replaceState(null, "", address);
}

function svg(name, attributes) {
  const made = document.createElementNS(frame.namespaceURI, name);
  for (const attribute of Object.entries(attributes)) made.setAttribute(...attribute);
  return made;
}

const onScreen = (dot, width, height) => [((dot.x - view.x) * view.zoom + 0.5) * width, ((dot.y - view.y) * view.zoom + 0.5) * height];

// Name the most discussed artists in view, passing over any whose name would cover another. The
// chosen artist and its neighbours are always named: higher or lower if need be, with a line.
function label(width, height) {
  const boxes = [];
  const named = [];
  const lines = [];
  const most = Math.min(MAX_LABELS, (width * height * Math.sqrt(view.zoom)) / 10000);
  for (const dot of byImportance) {
    if (named.length >= most && !importance(dot)) break;
    const [x, y] = onScreen(dot, width, height);
    if (x < 0 || x > width || y < 8 || y > height - 8 || dot.link.matches(".dimmed")) continue;
    dot.length ??= ruler.measureText(dot.name).width * (importance(dot) ? BOLD_WIDTH : 1);
    const isFree = ([left, top]) =>
      left > 4 && left + dot.length < width - 4 && top > 7 && top < height - 7 &&
      boxes.every((box) => left > box.right + 14 || left + dot.length + 14 < box.left || Math.abs(top - box.top) >= LABEL_HEIGHT);
    const sides = [x + dot.radius + 3, x - dot.radius - 3 - dot.length];
    const places = (importance(dot) ? SHIFTS : [0]).flatMap((shift) => sides.map((left) => [left, y + shift]));
    const place = places.find(isFree) ?? (importance(dot) && [4, y]);
    if (!place) continue;

    const [left, top] = place;
    boxes.push({ left, right: left + dot.length, top });
    if (top !== y) lines.push(svg("line", { x1: x, y1: y, x2: left > x ? left : left + dot.length, y2: top }));
    const link = svg("a", { href: dot.link.getAttribute("href") });
    link.appendChild(svg("text", { x: left, y: top + 4, class: ["", "neighbour", "chosen"][importance(dot)] })).append(dot.name);
    named.push(link);
  }
  // The links lie under the dots, so that a dot takes its own clicks, and the letters over them.
  labels.replaceChildren(...named);
  lettering.replaceChildren(...lines, ...named.map((link) => link.firstChild.cloneNode(true)));
}

function draw() {
  const { clientWidth: width, clientHeight: height } = frame;
  plane.setAttribute("x", (0.5 - view.x * view.zoom) * width);
  plane.setAttribute("y", (0.5 - view.y * view.zoom) * height);
  plane.setAttribute("width", view.zoom * width);
  plane.setAttribute("height", view.zoom * height);
  plane.classList.toggle("near", view.zoom > 2);
  label(width, height);
}

const within = (value, low, high) => Math.min(Math.max(value, low), high);

function moveTo(x, y, zoom) {
  view.zoom = within(zoom, 1, MAX_ZOOM);
  const edge = 0.5 / view.zoom; // the frame stays on the plane
  view.x = within(x, edge, 1 - edge);
  view.y = within(y, edge, 1 - edge);
  cancelAnimationFrame(pendingDraw);
  pendingDraw = requestAnimationFrame(draw);
  clearTimeout(pendingSave);
  pendingSave = setTimeout(save, 200);
}

function pan(right, down) {
  moveTo(view.x + right / frame.clientWidth / view.zoom, view.y + down / frame.clientHeight / view.zoom, view.zoom);
}

// Zoom about the middle, or about a point on the screen, which stays where it is.
function zoomBy(factor, about) {
  const box = frame.getBoundingClientRect();
  const zoom = within(view.zoom * factor, 1, MAX_ZOOM);
  const shift = 1 / view.zoom - 1 / zoom;
  const right = about ? (about.clientX - box.left) / box.width - 0.5 : 0;
  const down = about ? (about.clientY - box.top) / box.height - 0.5 : 0;
  moveTo(view.x + right * shift, view.y + down * shift, zoom);
}

const pointers = new Map();
const apart = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);

frame.addEventListener("pointerdown", (event) => event.button === 0 && pointers.set(event.pointerId, event));
frame.addEventListener("pointermove", (event) => {
  const last = pointers.get(event.pointerId);
  // A hand that trembles during a click is not dragging.
  if (!last || (!frame.hasPointerCapture(event.pointerId) && apart(event, last) < 5)) return;
  frame.setPointerCapture(event.pointerId);
  const other = [...pointers.values()].find((pointer) => pointer !== last);
  if (other) zoomBy(apart(event, other) / (apart(last, other) || 1), other);
  else pan(last.clientX - event.clientX, last.clientY - event.clientY);
  pointers.set(event.pointerId, event);
});
for (const ending of ["pointerup", "pointercancel"]) addEventListener(ending, (event) => pointers.delete(event.pointerId));
frame.addEventListener("dragstart", (event) => event.preventDefault());
frame.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoomBy(Math.exp(-within(event.deltaY, -100, 100) / 300), event);
});

const keys = {
  ArrowLeft: () => pan(-80, 0),
  ArrowRight: () => pan(80, 0),
  ArrowUp: () => pan(0, -80),
  ArrowDown: () => pan(0, 80),
  "+": () => zoomBy(1.6),
  "=": () => zoomBy(1.6),
  "-": () => zoomBy(1 / 1.6),
  0: () => moveTo(0.5, 0.5, 1),
};
frame.addEventListener("keydown", (event) => {
  if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  frame.focus();
  keys[event.key]();
});
document.getElementById("zoom-in").onclick = keys["+"];
document.getElementById("zoom-out").onclick = keys["-"];
document.getElementById("zoom-reset").onclick = keys[0];

// Fill the frame with some dots, leaving out a few strays.
function show(some) {
  const [[left, right], [top, bottom]] = ["x", "y"].map((axis) => {
    const sorted = some.map((dot) => dot[axis]).sort((one, other) => one - other);
    const strays = Math.floor(sorted.length / 20);
    return [sorted[strays], sorted.at(-1 - strays)];
  });
  moveTo((left + right) / 2, (top + bottom) / 2, Math.min(0.7 / Math.max(right - left, bottom - top), 8));
}

// How far from the chosen artist its farthest neighbour lies, along either axis.
function reachOfNeighbours() {
  const near = dots.filter((dot) => dot.link.matches(".neighbour"));
  return Math.max(0, ...near.flatMap((dot) => [Math.abs(dot.x - chosen.x), Math.abs(dot.y - chosen.y)]));
}

function dim() {
  const wanted = picked().map((group) => `.${group.className}`).join();
  for (const { link } of dots) link.classList.toggle("dimmed", Boolean(wanted) && !link.matches(wanted));
  return dots.filter((dot) => !dot.link.matches(".dimmed"));
}

const asked = new URLSearchParams(location.search).getAll("group");
for (const group of groups) {
  group.ariaPressed = String(asked.includes(group.value));
  group.onclick = () => {
    group.ariaPressed = String(group.ariaPressed !== "true");
    const kept = dim();
    if (picked().length) show(kept);
    save();
    draw();
  };
}

const kept = dim();
const shared = location.hash.slice(1).split(",").map(Number);
if (shared.length === 3 && shared.every(Number.isFinite)) moveTo(shared[0] + origin.x, shared[1] + origin.y, shared[2]);
else if (chosen) moveTo(chosen.x, chosen.y, Math.min(Math.sqrt(dots.length) / 6, 0.45 / reachOfNeighbours()));
else if (picked().length) show(kept);
new ResizeObserver(draw).observe(frame.parentElement);
