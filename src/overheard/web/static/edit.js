// Confirm, move or reject a link, mend an opinion or a request, or take a correction back.
// The server sends this only with --edit.

const MINUTE_MS = 60_000;
// A play lasts up to six hours, and a post can come 45 minutes after it or just before it.
const BEFORE_MS = 405 * MINUTE_MS;
const AFTER_MS = 10 * MINUTE_MS;

const dialog = document.querySelector("#edit");
const form = dialog.querySelector("form");
const problem = dialog.querySelector(".problem");
const station = JSON.parse(form.dataset.station);
let post;
let plays; // those on offer; an option's value is a place in this list

const same = (one, other) => one?.toLowerCase() === other?.toLowerCase();
const isShown = (link) => link.play_id === post.play && same(link.station, station);

async function ask(path, options) {
  const reply = await fetch(`${location.origin}/api/${path}`, options);
  const body = await reply.json();
  if (!reply.ok) throw new Error(body.detail);
  return body;
}

function send(kind, fields) {
  return ask(`corrections/${kind}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ post: post.id, source: post.source, ...fields }),
  });
}

function playsOnPage() {
  return [...document.querySelectorAll(".tracks > li")].map((track) => ({
    station,
    play_id: track.dataset.play,
    start: Date.parse(track.querySelector("time").dateTime),
    label: `${track.querySelector("time").textContent} ${track.querySelector("h3").textContent}`,
  }));
}

// The page shows one day of one station, but a post may be about last night's track or another's.
async function playsAround(time) {
  const posted = Date.parse(time);
  const shift = Date.parse(`${time.slice(0, -6)}Z`) - posted; // from UTC to the page's clock
  const iso = (moment) => new Date(moment).toISOString();
  const query = new URLSearchParams({ since: iso(posted - BEFORE_MS), until: iso(posted + AFTER_MS), n: 1000 });
  const rows = [];
  for (let offset = 0; offset !== null; ) {
    const page = await ask(`plays?${query}&offset=${offset}`);
    rows.push(...page.rows);
    offset = page.next_offset;
  }
  return rows.map((play) => {
    const start = Date.parse(play.start);
    return { station: play.station, play_id: play.id, start, label: `${iso(start + shift).slice(11, 16)} ${play.title}` };
  });
}

function offerPlays(around, posted) {
  const own = playsOnPage();
  const isNew = (play) => !own.some((shown) => shown.play_id === play.play_id && same(play.station, station));
  plays = [...own, ...around.filter(isNew)].sort((one, other) => one.start - other.start);
  const groups = new Map();
  plays.forEach((play, at) => {
    const label = (same(play.station, station) ? station : play.station) ?? "No station named";
    if (!groups.has(label)) groups.set(label, Object.assign(document.createElement("optgroup"), { label }));
    groups.get(label).append(new Option(play.label, at));
  });
  form.play.replaceChildren(new Option("As the model finds", ""), ...groups.values());
  const wasOnAir = (play) => same(play.station, station) && play.start <= posted;
  const chosen = post.play || post.is_request ? plays.findIndex(isShown) : plays.findLastIndex(wasOnAir);
  form.play.value = chosen < 0 ? "" : chosen;
}

async function showingProblem(work) {
  problem.hidden = true;
  try {
    await work();
  } catch (error) {
    problem.textContent = error.message;
    problem.hidden = false;
  }
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button[data-post]");
  if (!button) return;
  post = JSON.parse(button.dataset.post);
  const time = button.closest("li").querySelector("time").dateTime;
  form.opinion.value = post.corrected.includes("opinion") ? (post.opinion ?? "") : "";
  form.request.value = post.corrected.includes("request") ? (post.is_request ? "yes" : "no") : "";
  form.querySelector("[value=reject]").textContent = post.play ? "Reject the link" : "Leave unlinked";
  dialog.querySelector(".post").textContent = button.closest("li").querySelector(".post").textContent;
  let around = [];
  await showingProblem(async () => (around = await playsAround(time)));
  offerPlays(around, Date.parse(time));
  for (const select of form.querySelectorAll("select")) select.dataset.was = select.value;
  dialog.showModal();
});

// A correction names the plays of one station, since a listener hears only one.
function setLinks(links) {
  const kept = links.filter((link) => same(link.station, links[0].station));
  return send("link", { plays: kept.map((link) => link.play_id), station: links[0]?.station ?? null });
}

// Only what was changed is stored. With nothing changed, it is the link that is confirmed.
async function save() {
  const isChanged = (name) => form[name].value !== form[name].dataset.was;
  const [play, opinion, request] = [plays[form.play.value], form.opinion.value, form.request.value];
  const needsLink = isChanged("opinion") ? !post.play : !isChanged("request");
  if (isChanged("play") || needsLink) {
    await (play ? setLinks([play, ...post.links.filter((link) => !isShown(link))]) : send("undo", { kind: "link" }));
  }
  if (opinion && (isChanged("opinion") || (play && isChanged("play")))) {
    await send("opinion", { play: play?.play_id, opinion });
  } else if (isChanged("opinion")) {
    await send("undo", { kind: "opinion", subjects: [post.play, ...post.contributors] });
  }
  if (isChanged("request")) {
    await (request ? send("request", { reject: request === "no" }) : send("undo", { kind: "request" }));
  }
}

form.addEventListener("submit", async (event) => {
  const action = event.submitter.value;
  if (action === "cancel") return;
  event.preventDefault();
  form.inert = true;
  await showingProblem(async () => {
    await (action === "save" ? save() : setLinks(post.links.filter((link) => !isShown(link))));
    dialog.close();
  });
  form.inert = false;
  document.dispatchEvent(new Event("corrected"));
});
