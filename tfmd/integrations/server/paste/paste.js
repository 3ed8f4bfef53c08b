// Sends the text, and shows the result under the form. The tab keeps both, for Back and for reloading.

const [form, textField, tokenField, message, downloads] =
  ["asking", "text", "token", "status", "downloads"].map(id => document.getElementById(id));
const boxes = [...form.querySelectorAll("[type=checkbox]")];
const NO_CORRECTIONS = {text: "", isSaved: true}, WORKING = "Working…";
let shown = null, page = null, asking = new AbortController();

// A browser may have no storage, or too little for a book.
function keep(key, value) {
  try {
    sessionStorage.removeItem(key);
    sessionStorage.setItem(key, JSON.stringify(value));
  } catch {}
}

function kept(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

async function ask(path, body, signal) {
  // A password in the page's own address would make fetch refuse a relative one.
  const address = new URL(path, location.origin + location.pathname);
  const token = String.fromCharCode(...new TextEncoder().encode(tokenField.value));
  const headers = token ? {Authorization: `Basic ${btoa(`:${token}`)}`} : {};
  const response = await fetch(address, {headers, signal, ...body && {method: "POST", body: JSON.stringify(body)}})
    .catch(() => { throw new Error("The server does not answer. Start tfmd serve again."); });
  const reply = await response.json().catch(() => ({}));
  if (response.status === 401) {
    tokenField.parentNode.hidden = false;
    tokenField.focus();
    throw new Error(token ? "That token is wrong." : "This server needs the token that it was started with.");
  }
  if (!response.ok || !Object.keys(reply).length) throw new Error(`Error: ${reply.detail ?? `the server answered ${response.status}`}`);
  keep("token", tokenField.value);
  tokenField.parentNode.hidden = true;
  return reply;
}

function show(result) {
  page?.end();
  [shown, page] = [result, showPage(result.reply.data, result.corrections)];
  downloads.hidden = false;
  for (const button of downloads.children) button.hidden = !(button.value in result.reply.files);
}

// Returns whether its result is shown. The earlier one stays until then, and its request is dropped.
async function find(asked) {
  asking.abort();
  const {signal} = asking = new AbortController(), isSameText = asked.text === shown?.asked.text;
  const now = () => isSameText ? page.corrections() : page ? NO_CORRECTIONS : kept("asked")?.corrections ?? NO_CORRECTIONS;
  const corrections = now();
  if (!isSameText && page && !page.corrections().isSaved && !confirm("Leave your corrections unsaved?")) return false;
  const threshold = isSameText ? page.movedThreshold() ?? shown.asked.threshold : asked.threshold;
  asked = {...asked, ...typeof threshold === "number" && {threshold}};
  message.textContent = WORKING;
  try {
    const reply = await ask("page", {...asked, corrections: asked.chains ? corrections.text : ""}, signal);
    if (now().text !== corrections.text) return find(asked);  // the reader has gone on correcting
    show({asked, corrections: now(), reply});
    keep("asked", {asked, corrections});
    keep("reply", reply);
    message.textContent = reply.notes.join(" ");
    return true;
  } catch (error) {
    if (!signal.aborted) message.textContent = error.message;
    return false;
  }
}

const inForm = () => ({text: textField.value, ...Object.fromEntries(boxes.map(box => [box.name, box.checked]))});

async function takeDefaults() {
  try {
    const {options} = await ask("v1/model");
    if (!kept("form")) for (const box of boxes) box.checked ||= options[box.name];
    if (shown || message.textContent === WORKING) return;
    textField.focus();
    message.textContent = "";
  } catch (error) {
    message.textContent = error.message;
  }
}

form.onsubmit = event => {
  event.preventDefault();
  find(inForm());
};
form.oninput = () => keep("form", inForm());
for (const box of boxes) box.onchange = () => textField.value && (shown || message.textContent) && find(inForm());
textField.onkeydown = ({key, ctrlKey, metaKey}) => { if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit(); };
tokenField.onkeydown = event => {
  if (event.key !== "Enter" || textField.value) return;
  event.preventDefault();
  takeDefaults();
};
// A file holds what the page shows, so a moved slider and new corrections go to the server first.
downloads.onclick = async ({target: {value: name}}) => {
  if (!name) return;
  const isCurrent = page.movedThreshold() === null && page.corrections().text === shown.corrections.text;
  if (isCurrent || await find(shown.asked)) download(name, shown.reply.files[name]);
};

const [typed, last, lastReply] = ["form", "asked", "reply"].map(kept);
tokenField.value = kept("token") ?? "";
textField.value = typed?.text ?? "";
for (const box of boxes) box.checked = Boolean(typed?.[box.name]);
if (last && lastReply) show({...last, reply: lastReply});
else if (last) find(last.asked);
else takeDefaults();
