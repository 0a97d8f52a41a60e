// Show one question at a time. The next appears at once, while answers are stored in their order.

const panel = document.querySelector("#review");

function start() {
  const cards = [...panel.querySelectorAll("article")]; // the last says that there are no more
  const [problem, undo, skip, form] = [".problem", "#undo", "#skip", "form"].map((each) => panel.querySelector(each));
  const numbers = []; // for each card so far, a promise of what its answer is stored under
  let queue = Promise.resolve();
  let unsaved = 0;

  function show() {
    cards.forEach((card, at) => (card.hidden = at !== numbers.length));
    panel.querySelector("progress").value = panel.querySelector("output").value = numbers.length;
    panel.querySelector("fieldset").disabled = skip.disabled = numbers.length === cards.length - 1;
    undo.disabled = !numbers.length;
  }

  async function post(path, fields) {
    const reply = await fetch(`${location.origin}/api/review/${path}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ what: panel.dataset.what, ...fields }),
    });
    const body = await reply.json();
    if (!reply.ok) throw new Error(body.detail);
    return body;
  }

  // A failure leads back to the card that it was about.
  function inTurn(at, write) {
    problem.hidden = true;
    panel.ariaBusy = ++unsaved > 0;
    queue = queue
      .then(write)
      .catch((error) => {
        problem.textContent = `Not saved: ${error.message}`;
        problem.hidden = false;
        numbers.splice(at);
        show();
      })
      .finally(() => (panel.ariaBusy = --unsaved > 0));
    return queue;
  }

  function give(answer) {
    const { key } = cards[numbers.length].dataset;
    numbers.push(answer && inTurn(numbers.length, async () => (await post("answers", { key, answer })).number));
    form?.reset();
    document.activeElement.blur();
    show();
  }

  panel.querySelectorAll("button[value]").forEach((button) => button.addEventListener("click", () => give(button.value)));
  skip.addEventListener("click", () => give(null));
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    give(form.other.value);
  });
  undo.addEventListener("click", () => {
    const stored = numbers.pop();
    inTurn(numbers.length, async () => (await stored) && post("undo", { number: await stored }));
    show();
  });
  document.addEventListener("keydown", ({ key, target, repeat, ctrlKey, metaKey, altKey }) => {
    if (repeat || ctrlKey || metaKey || altKey || target.matches("input")) return;
    panel.querySelector(`[aria-keyshortcuts="${CSS.escape(key.toLowerCase())}"]`)?.click();
  });
  cards.at(-1).querySelector("a").addEventListener("click", async (event) => {
    event.preventDefault();
    await queue;
    if (problem.hidden) location.reload();
  });
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}

if (panel) start();
