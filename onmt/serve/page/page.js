// Text from the user or the server reaches the page only as text nodes and attribute values.

const MOST_ALTERNATIVES = 4;
const MOST_MAP_CELLS = 10000;
const PAUSE_MS = 200;

const byId = (id) => document.getElementById(id);
let models = [];
let running = new AbortController();
let timer;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function shaded(node, weight) {
  node.style.setProperty("--weight", weight);
  return node;
}

const percent = (share) => `${Math.round(share * 100)}%`;

// Addresses are relative, so that a proxy may put the server under any path.
async function ask(route, options = {}) {
  const key = byId("key").value.trim();
  const headers = { "Content-Type": "application/json" };
  if (key) headers.Authorization = `Bearer ${key}`;
  const response = await fetch(route, { ...options, headers });
  const body = await response.json();
  if (response.ok) return body;
  if (response.status === 403) byId("key-field").hidden = false;
  const message = response.status === 403 ? "Enter this server's API key." : body.error;
  throw Object.assign(new Error(message), { status: response.status });
}

function report(error) {
  byId("problem").textContent = error.status ? error.message : "The server does not answer.";
}

function showWords({ tgt, tgt_tokens: words = [], confidences }) {
  const parts = [];
  let done = 0;
  words.forEach((word, i) => {
    const start = tgt.indexOf(word, done);
    if (start < 0) return;
    const span = element("span", { title: `${percent(confidences[i])} sure` }, word);
    parts.push(tgt.slice(done, start), shaded(span, 1 - confidences[i]));
    done = start + word.length;
  });
  byId("target").replaceChildren(...parts, tgt.slice(done));
}

function showMap({ src_tokens: sources = [], tgt_tokens: words = [], attn }) {
  const cells = sources.length * words.length;
  byId("attention").hidden = cells === 0 || cells > MOST_MAP_CELLS;
  if (byId("attention").hidden) return;
  const heading = (scope, word) => element("th", { scope }, element("bdi", {}, word));
  const row = (word, i) => element("tr", {}, heading("row", word), ...attn[i].map((weight, j) =>
    shaded(element("td", { title: `${word}: ${percent(weight)} on ${sources[j]}` }), weight)));
  // Columns run the way the source is read.
  byId("map").dir = getComputedStyle(byId("source")).direction;
  byId("map").replaceChildren(
    element("thead", {},
      element("tr", {}, element("td", {}), ...sources.map((word) => heading("col", word)))),
    element("tbody", {}, ...words.map(row)));
}

function choose(translation) {
  showWords(translation);
  showMap(translation);
  byId("problem").textContent =
    translation.truncated ? "The translation reached its length limit." :
    translation.failed_checks ? `Failed checks: ${translation.failed_checks.join(", ")}.` : "";
}

function show(translations) {
  const distinct = translations.filter(
    ({ tgt }, rank) => translations.findIndex((other) => other.tgt === tgt) === rank);
  byId("choices").replaceChildren(...distinct.map((translation, rank) => element("label", {},
    element("input",
      { type: "radio", name: "choice", checked: rank === 0, onchange: () => choose(translation) }),
    element("bdi", {}, translation.tgt),
    element("span", { className: "score" }, translation.pred_score.toFixed(2)))));
  byId("details").hidden = distinct.length === 0;
  choose(distinct[0] ?? { tgt: "" });
}

// With one text, both reply formats flatten to the same list.
async function translationsOf(src, model, signal) {
  const post = async (extras) => {
    const body = JSON.stringify([{ src, id: model.model_id, split_sentences: true, ...extras }]);
    return (await ask("translator/translate", { method: "POST", body, signal })).flat();
  };
  const rich = { n_best: Math.min(MOST_ALTERNATIVES, model.opt.beam_size), withAttn: true };
  try {
    return await post(rich);
  } catch (error) {
    // A long text has no room for attention maps, and word features rule out splitting.
    if (error.status === 413) return post({ n_best: 1, withAttn: false });
    if (error.status === 400) return post({ ...rich, split_sentences: false });
    throw error;
  }
}

async function translate() {
  running.abort();  // The server then drops that work.
  const { signal } = (running = new AbortController());
  const text = byId("source").value;
  byId("target").ariaBusy = true;
  try {
    if (models.length === 0) await listModels(signal);
    const model = models[byId("model").selectedIndex];
    byId("source").lang = model.source ?? "";
    byId("target").lang = model.target ?? "";
    show(text.trim() ? await translationsOf(text, model, signal) : []);
  } catch (error) {
    if (signal.aborted) return;
    show([]);
    report(error);
  }
  byId("target").ariaBusy = false;
}

async function listModels(signal) {
  models = await ask("translator/models", { signal });
  byId("model").replaceChildren(...models.map(({ source, target, models: [file] }) =>
    element("option", {}, source ? `${source} → ${target} (${file})` : file)));
}

function translateSoon() {
  clearTimeout(timer);
  timer = setTimeout(translate, PAUSE_MS);
}

byId("source").addEventListener("input", translateSoon);
byId("key").addEventListener("input", translateSoon);
byId("model").addEventListener("change", translate);
translate();
