// Text from the user or the server reaches the page only as text nodes and attribute values.

const MOST_ALTERNATIVES = 4;
const MOST_MAP_CELLS = 10000;
const PAUSE_MS = 200;
const SURE_PERCENT = 85;

const byId = (id) => document.getElementById(id);
let models = [];
let running = new AbortController();
let timer;
let detected = "";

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
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(route, { ...options, headers });
  const body = await response.json();
  if (response.ok) return body;
  const needsKey = response.status === 403 && body.error.includes("API key");
  if (needsKey) byId("key-field").hidden = false;
  const message = needsKey ? "Enter this server's API key." : body.error;
  throw Object.assign(new Error(message), { status: response.status });
}

function report(error) {
  byId("problem").textContent = error.status ? error.message : "The server does not answer.";
}

// The places of pieces that come in the text's order. A piece that it lacks is left out.
function placesIn(text, pieces) {
  let done = 0;
  return pieces.flatMap((piece, index) => {
    const start = text.indexOf(piece, done);
    if (start < 0) return [];
    done = start + piece.length;
    return [{ start, end: done, index }];
  });
}

// The text from `start` to `end`, in which `wrap` replaces each place that lies inside.
function wrapped(places, start, end, wrap, plain) {
  const parts = [];
  for (const place of places.filter((one) => one.start >= start && one.end <= end)) {
    parts.push(...plain(start, place.start), wrap(place));
    start = place.end;
  }
  return [...parts, ...plain(start, end)];
}

function showWords({ tgt, tgt_tokens: words = [], confidences, failed_sentences: failed = [] }) {
  const wordPlaces = placesIn(tgt, words);
  const word = ({ index }) => shaded(
    element("span", { title: `${percent(confidences[index])} sure` }, words[index]),
    1 - confidences[index]);
  const wordsIn = (start, end) => wrapped(wordPlaces, start, end, word, (a, b) => [tgt.slice(a, b)]);
  const mark = ({ start, end, index }) => element("mark",
    { title: `Failed checks: ${failed[index].failed_checks.join(", ")}` }, ...wordsIn(start, end));
  const sentencePlaces = placesIn(tgt, failed.map((sentence) => sentence.tgt));
  byId("target").replaceChildren(...wrapped(sentencePlaces, 0, tgt.length, mark, wordsIn));
  byId("copy").disabled = tgt === "";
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

const warningOf = (checks) =>
  checks ? `Review this translation. It failed these checks: ${checks.join(", ")}.` : "";

function choose(translation) {
  showWords(translation);
  showMap(translation);
  byId("problem").textContent =
    translation.truncated ? "The translation reached its length limit." :
    warningOf(translation.failed_checks);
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
async function translationsOf(src, model, languages, signal) {
  const post = async (extras) => {
    const body = JSON.stringify(
      [{ src, id: model.model_id, split_sentences: true, ...languages, ...extras }]);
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

const pairs = () => models.flatMap(({ languages }) => Object.entries(languages));
const targetsOf = (source) => [...new Set(pairs().flatMap(
  ([own, targets]) => (own === source || source === "auto" ? targets : [])))];
const sourceLanguage = () => (byId("from").value === "auto" ? detected : byId("from").value);
const hasLanguages = (model) => Object.keys(model.languages).length > 0;

function nameOf(code) {
  try {
    return code === "auto" ? "Detect" : new Intl.DisplayNames("en", { type: "language" }).of(code);
  } catch {
    return code;  // -languages takes any word.
  }
}

// Takes [value, label] pairs, and selects `wanted` if it is among them.
function offer(id, choices, wanted = byId(id).value) {
  byId(id).replaceChildren(...choices.map(
    ([value, label]) => element("option", { value, selected: value === wanted }, label)));
}

const named = (codes) =>
  codes.map((code) => [code, nameOf(code)]).sort(([, a], [, b]) => a.localeCompare(b));

// Only models that serve the chosen pair are offered, and those whose languages are unknown.
function offerModels() {
  const [source, target] = [sourceLanguage(), byId("to").value];
  const fitting = [
    ...models.filter(({ languages }) => languages[source]?.includes(target)),
    ...models.filter((model) => !hasLanguages(model))];
  offer("model", fitting.map(({ model_id: id, models: [file] }) => [String(id), file]));
  byId("model-field").hidden = fitting.length < 2;
  byId("swap").disabled = !targetsOf(target).includes(source);
}

function offerTargets(wanted) {
  offer("to", named(targetsOf(byId("from").value)), wanted);
  offerModels();
}

async function listModels(signal) {
  const settings = await ask("frontend/settings", { signal });
  models = await ask("translator/models", { signal });
  const sources = [...new Set(pairs().map(([source]) => source))];
  offer("from", [...named(sources), ...named(sources.length > 1 ? ["auto"] : [])],
    settings.language.source.code);
  offerTargets(settings.language.target.code);
  byId("languages").hidden = byId("files").hidden = sources.length === 0;
  byId("file").accept = settings.supportedFilesFormat.join(",");
}

async function detect(q, signal) {
  const [guess] = await ask("detect", { method: "POST", body: JSON.stringify({ q }), signal });
  // A word or two tell little, so they are taken for a language that leads to the chosen target.
  const [assumed] = pairs().find(([, targets]) => targets.includes(byId("to").value));
  const isServed = guess.language !== byId("to").value && targetsOf(guess.language).length > 0;
  detected = isServed || guess.confidence >= SURE_PERCENT ? guess.language : assumed;
  byId("detected").textContent = `seems to be ${nameOf(detected)}`;
  // Text in the target language is meant to go the other way.
  const targets = targetsOf(detected);
  if (targets.length > 0 && detected === byId("to").value) byId("to").value = targets[0];
  offerModels();
}

async function translationsInChosenLanguages(text, signal) {
  if (byId("from").value === "auto") await detect(text, signal);
  const model = models.find(({ model_id: id }) => String(id) === byId("model").value);
  const [source, target] = [sourceLanguage(), byId("to").value];
  if (!model) {
    const message = `No model translates ${nameOf(source)} to ${nameOf(target)}.`;
    throw Object.assign(new Error(message), { status: 400 });
  }
  const languages = hasLanguages(model) ? { src_lang: source, tgt_lang: target } : {};
  byId("source").lang = languages.src_lang ?? "";
  byId("target").lang = languages.tgt_lang ?? "";
  return translationsOf(text, model, languages, signal);
}

async function translate() {
  running.abort();  // The server then drops that work.
  const { signal } = (running = new AbortController());
  const text = byId("source").value;
  byId("target").ariaBusy = true;
  byId("detected").textContent = "";
  try {
    if (models.length === 0) await listModels(signal);
    show(text.trim() ? await translationsInChosenLanguages(text, signal) : []);
  } catch (error) {
    if (signal.aborted) return;
    show([]);
    report(error);
  }
  byId("target").ariaBusy = false;
}

function translateSoon() {
  clearTimeout(timer);
  timer = setTimeout(translate, PAUSE_MS);
}

function swap() {
  const source = sourceLanguage();
  byId("from").value = byId("to").value;
  offerTargets(source);
  byId("source").value = byId("target").textContent || byId("source").value;
  translate();
}

async function copy() {
  try {
    await navigator.clipboard.writeText(byId("target").textContent);
    byId("notice").textContent = "Copied.";
  } catch {
    // Browsers keep the clipboard from a page that has neither HTTPS nor a loopback address.
    getSelection().selectAllChildren(byId("target"));
    byId("notice").textContent = "Press Ctrl+C to copy.";
  }
}

async function translateFile(file) {
  const body = new FormData();
  body.set("source", byId("from").value);
  body.set("target", byId("to").value);
  body.set("file", file);
  byId("problem").textContent = "";
  byId("notice").textContent = `Translating ${file.name}…`;
  try {
    const reply = await ask("translate_file", { method: "POST", body });
    const href = `download_file/${reply.translatedFileUrl.split("/").pop()}`;
    byId("notice").replaceChildren(element("a", { href }, `Download the translation of ${file.name}`));
    byId("problem").textContent = warningOf(reply.failedChecks);
  } catch (error) {
    byId("notice").textContent = "";
    report(error);
  }
  byId("file").value = "";
}

function onDrag(event) {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dropping", event.type === "dragover");
  if (event.type === "drop") translateFile(event.dataTransfer.files[0]);
}

const on = (id, type, ...steps) => steps.forEach((step) => byId(id).addEventListener(type, step));
on("source", "input", translateSoon);
on("key", "input", translateSoon);
on("from", "change", () => offerTargets(), translate);
on("to", "change", offerModels, translate);
on("model", "change", translate);
on("swap", "click", swap);
on("copy", "click", copy);
on("file", "change", ({ target }) => translateFile(target.files[0]));
for (const type of ["dragover", "dragleave", "drop"]) document.addEventListener(type, onDrag);
translate();
