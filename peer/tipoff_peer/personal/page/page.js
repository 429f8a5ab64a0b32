// Other people's text only ever becomes text nodes. The page's policy forbids parsing a string as markup.
const PAGE = 50;
const $ = (id) => document.getElementById(id);
const limits = { items: PAGE, likes: PAGE };
let items = [];
let chosen = null;
let looks = 0;
let saidTimer;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

// Control characters would be invisible, and those for direction could disguise a title.
const visible = (text) =>
  text.replace(/[\0-\b\v\f\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`);
const line = (text, className = "") => element("p", { className }, visible(text));
const row = (body, ...buttons) =>
  element("li", {}, element("div", {}, ...body), buttons.length && element("div", { className: "buttons" }, ...buttons));
const heading = (text) => element("span", { className: "title" }, visible(text));
const view = () => (["#share", "#friends", "#liked"].includes(location.hash) ? location.hash.slice(1) : "inbox");

function button(label, request, { className = "", question } = {}) {
  return element("button", { className, onclick: () => (!question || confirm(question)) && act(request) }, label);
}

function say(text, bad = false) {
  Object.assign($("said"), { textContent: text, className: bad ? "bad" : "" });
  clearTimeout(saidTimer);
  saidTimer = setTimeout(() => $("said").replaceChildren(), bad ? 8000 : 2500);
}

async function act(request) {
  try {
    const response = await fetch("act", { method: "POST", body: JSON.stringify(request) });
    say(await response.text(), !response.ok);
    return response.ok;
  } catch {
    say("The peer is not running, so that was not done.", true);
    return false;
  }
}

// Redrawing what has not changed would lose the focus, or a choice half made.
const drawn = new Map();
function fill(parent, data, draw) {
  const text = JSON.stringify(data);
  if (drawn.get(parent) === text) return;
  drawn.set(parent, text);
  const value = parent.value;
  const focused = [...parent.children].findIndex((child) => child.contains(document.activeElement));
  parent.replaceChildren(...data.map(draw));
  if (value) parent.value = value;
  // The row gets the focus back, and not its button, so that a key held down likes only one item.
  const heir = focused >= 0 && (parent.children[focused] ?? parent.lastElementChild);
  if (heir) Object.assign(heir, { tabIndex: -1 }).focus({ preventScroll: true });
}

function itemBody(item) {
  const url = URL.canParse(item.url) && new URL(item.url);
  const web = url && ["http:", "https:"].includes(url.protocol);
  const link = { className: "title", href: item.url, target: "_blank", rel: "noopener noreferrer" };
  const sources = [...item.from, ...item.feeds].join(", ") || "you";
  const about = line(`${web ? url.host : item.url} · from ${sources}${item.lists.map((name) => ` on ${name}`).join("")}`);
  about.append(...item.tags.map((tag) => element("span", { className: "tag" }, tag)));
  const notes = [...item.notes, ...(item.note ? [{ from: "you", text: item.note }] : [])];
  return [
    web ? element("a", link, visible(item.title)) : heading(item.title),
    about,
    ...notes.map((note) => line(`${note.from}: ${note.text}`, "note")),
    item.why && line(item.why, "why"),
  ];
}

function drawInbox() {
  fill($("items"), items, (item) => {
    const verdict = (action, label, className) =>
      element("button", { className, onclick: (event) => event.detail > 1 || judge(item.id, action) }, label);
    const made = row(itemBody(item), verdict("like", "Like", "main"), verdict("skip", "Skip", ""));
    made.onclick = (event) => event.target.closest("button") || choose(item.id);
    return made;
  });
  choose(items.some((item) => item.id === chosen) ? chosen : items[0]?.id);
}

function choose(id) {
  chosen = id;
  items.forEach((item, place) => $("items").children[place].classList.toggle("chosen", item.id === id));
}

const judged = new Set();
async function judge(id, action) {
  const place = items.findIndex((item) => item.id === id);
  if (place < 0) return;
  judged.add(id);
  items = items.filter((item) => item.id !== id);
  if (id === chosen) chosen = (items[place] ?? items.at(-1))?.id;
  drawInbox();
  if (!(await act({ action, id }))) {
    judged.delete(id);
    look();
  }
}

// A like cannot be taken back, so nothing moves under the pointer or the keys. New items then go to the end.
let keyedAt = -Infinity;
function placed(ranked) {
  if (!$("items").matches(":hover") && performance.now() - keyedAt > 30000) return ranked;
  const before = new Map(items.map((item, place) => [item.id, place]));
  return ranked.toSorted((a, b) => (before.get(a.id) ?? items.length) - (before.get(b.id) ?? items.length));
}

function drawFriends({ friends, introductions, lists, feeds, card }) {
  const offers = [
    ...introductions.map(({ name, by }) => [name, `${by} suggests that you two swap tips`, "accept", "decline", { name }]),
    ...lists.filter((list) => !list.joined).map(({ name, owner, members }) =>
      [name, `${owner} invites you to this list, with ${members.join(", ")}`, "join", "leave", { list: name }]),
  ];
  $("waiting").textContent = offers.length || "";
  fill($("offers"), offers, ([name, text, yes, no, request]) => row([heading(name), line(text)],
    button("Accept", { action: yes, ...request }, { className: "main" }), button("Decline", { action: no, ...request })));
  fill($("people"), friends, ({ name, heard, liked, tried, unacknowledged }) => {
    const record = tried ? `You liked ${liked} of the last ${tried}` : "No verdicts on their tips yet";
    const owed = unacknowledged ? ` · ${unacknowledged} from you not yet picked up` : "";
    return row([heading(name), line((heard ? record : "Not heard from yet. Have they added your card?") + owed)],
      button("Remove", { action: "remove", name }, { question: `Remove ${name}, and their unread tips?` }));
  });
  const joined = lists.filter((list) => list.joined);
  fill($("lists"), joined, ({ name: list, owner, members }) => {
    const about = line(owner ? `${owner}'s list, with ${members.join(", ")}` : "Your list");
    const drops = owner ? [] : members.map((name) =>
      button(`${name} ×`, { action: "drop", list, name }, { className: "small", question: `Drop ${name} from ${list}?` }));
    const [label, question] = owner ? ["Leave", `Leave ${list}?`] : ["Close list", `Close ${list} for all its members?`];
    return row([heading(list), about, ...drops], button(label, { action: "leave", list }, { question }));
  });
  fill($("feeds"), feeds, ({ url, title, trouble }) => row(
    [heading(title || url), title && line(url), trouble && line(`Cannot read it: ${trouble}`, "bad")],
    button("Remove", { action: "remove-feed", url })));

  const option = (name) => new Option(name, name);
  const own = joined.filter((list) => !list.owner).map((list) => list.name);
  for (const select of document.querySelectorAll("select.friend")) {
    fill(select, ["", ...friends.map(({ name }) => name)], (name) => new Option(name || "Which friend?", name));
  }
  fill($("own-lists"), own, option);
  // A list that has gone stays chosen, and is refused. Otherwise its post would go to all friends.
  const audiences = new Set(["", ...joined.map((list) => list.name), $("audience").value]);
  fill($("audience"), [...audiences], (name) => new Option(name ? `The list ${name}` : "All friends", name));
  $("introduce").hidden = friends.length < 2;
  $("invite").hidden = !own.length || !friends.length;
  $("card").value = card;
}

async function look() {
  const turn = ++looks;
  const read = async (path) => (await fetch(path)).json();
  const search = new URLSearchParams({ search: $("search").value, limit: limits.likes });
  const answers = Promise.all([read(`state?limit=${limits.items}`), view() === "liked" && read(`likes?${search}`)]);
  const [state, likes] = await answers.catch(() => []);
  if (!state || turn !== looks) return;
  $("me").textContent = state.name;
  $("unread").textContent = state.unread ? state.unread.toLocaleString() : "";
  document.title = state.unread ? `(${state.unread}) tipoff` : "tipoff";
  $("trouble").textContent = state.trouble ? `Offline: ${state.trouble}. What you share goes out later.` : "";
  $("more").hidden = state.unread <= state.items.length;
  items = placed(state.items.filter((item) => !judged.has(item.id)));
  drawInbox();
  drawFriends(state);
  if (likes) {
    fill($("likes"), likes, (item) => row(itemBody(item)));
    $("more-likes").hidden = likes.length < limits.likes;
  }
}

function show() {
  for (const section of document.querySelectorAll("section")) section.hidden = section.dataset.view !== view();
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view()}`;
  // The views share one scroll position, and the keys must not act on an item that is out of sight.
  scrollTo(0, 0);
  choose(items[0]?.id);
  keyedAt = -Infinity;
  look();
}

addEventListener("keydown", (event) => {
  if (view() !== "inbox" || event.ctrlKey || event.metaKey || event.altKey || !items.length) return;
  const place = items.findIndex((item) => item.id === chosen);
  const move = (step) => choose((items[place + step] ?? items[place]).id);
  const once = (action) => () => event.repeat || action();
  const action = {
    j: () => move(1),
    k: () => move(-1),
    o: once(() => document.querySelector(".chosen a")?.click()),
    l: once(() => judge(chosen, "like")),
    s: once(() => judge(chosen, "skip")),
  }[event.key];
  if (!action) return;
  keyedAt = performance.now();
  action();
  document.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
});

for (const form of document.forms) {
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (!(await act({ action: form.dataset.action, ...Object.fromEntries(new FormData(form)) }))) return;
    const audience = $("audience").value; // It stays, or the next post would go to all friends.
    form.reset();
    $("audience").value = audience;
  };
}
for (const [id, name] of [["more", "items"], ["more-likes", "likes"]]) {
  $(id).onclick = () => {
    limits[name] += PAGE;
    look();
  };
}
$("search").oninput = look;
$("copy").onclick = () => navigator.clipboard.writeText($("card").value).then(() => say("Copied."));
addEventListener("hashchange", show);

// A browser opens only six connections to a server, so one tab listens for all.
const tabs = new BroadcastChannel(location.pathname);
function heard(running) {
  if (running) look();
  else $("trouble").textContent = "The peer has stopped. Run `tipoff peer serve`, and open the new address that it prints.";
}
tabs.onmessage = (event) => heard(event.data);
navigator.locks.request(location.pathname, () => new Promise(() => {
  const tell = (running) => () => {
    tabs.postMessage(running);
    heard(running);
  };
  Object.assign(new EventSource("changes"), { onmessage: tell(true), onerror: tell(false) });
}));
show();
