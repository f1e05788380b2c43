// The page: it asks each second what there is, and shows the view that the address names.

import { ask } from "./api.js";
import { chartSeconds } from "./chart.js";
import { askForLogin, showUser } from "./login.js";
import { showMembers } from "./members.js";
import { byId, compact, element, setCurrent, setText } from "./page.js";
import { spaceLink, SpaceView } from "./space.js";

const pollTime = 1000;
const patience = 3000;
const membersLink = byId("members-link").hash;

const spaceView = new SpaceView();
let spaces = new Map();
let samplesBySpace = new Map();
/** Why the last poll failed, if it did. */
let failure = null;
let showsUser = false;

function sample(space, time) {
  const samples = (samplesBySpace.get(space.name) ?? []).filter(
    (one) => time - one.time <= chartSeconds,
  );
  const last = samples.at(-1);
  const { changes, ready, delayed, locked } = space;
  // The count starts again when a member does.
  const rate = last ? Math.max(0, changes - last.changes) / (time - last.time) : 0;
  if (samples.length === 1) last.rate = rate;
  const dead = spaces.get(space.options.dead_letter)?.entries ?? 0;
  return [...samples, { time, changes, rate, ready, delayed, locked, dead }];
}

function readAddress() {
  const [name, filter = ""] = location.hash.slice(1).split("?");
  try {
    return { name: decodeURIComponent(name), filter: decodeURIComponent(filter) };
  } catch {
    return { name, filter };
  }
}

// The links are kept while the names stay the same, so that one of them can keep the focus.
function listSpaces(current) {
  const list = byId("spaces");
  const links = [...spaces.keys()].map((name) => spaceLink(name));
  if (links.join() !== [...list.children].map((link) => link.getAttribute("href")).join()) {
    list.replaceChildren(
      ...links.map((href) => element("a", { href }, element("span"), element("small"))),
    );
  }
  [...spaces.values()].forEach((space, at) => {
    const link = list.children[at];
    setText(link.firstChild, space.name);
    setText(link.lastChild, compact(space.entries));
    setCurrent(link, space === current);
  });
}

function show() {
  const showsMembers = location.hash === membersLink;
  const { name, filter } = readAddress();
  const space = showsMembers ? undefined : name ? spaces.get(name) : spaces.values().next().value;
  const isAway = failure !== null;
  byId("away").hidden = !isAway;
  if (isAway) setText(byId("away"), `${failure}. What you see may be out of date.`);
  byId("members-view").hidden = !showsMembers;
  byId("space-view").hidden = !space;
  byId("empty-view").hidden = showsMembers || Boolean(space) || isAway;
  setText(
    byId("empty-title"),
    name ? `There is no space named ${name}` : "There are no spaces yet",
  );
  setCurrent(byId("members-link"), showsMembers);
  listSpaces(space);
  document.title = space ? `${space.name} · Tuplegrid` : "Tuplegrid";
  if (!space) return spaceView.hide();
  const queue =
    [...spaces.values()].find(({ options }) => options.dead_letter === space.name) ?? space;
  spaceView.show({ space, queue, samples: samplesBySpace.get(queue.name), filter, isAway });
}

async function refresh() {
  const options = { signal: AbortSignal.timeout(patience) };
  let hasMembers = false;
  try {
    if (!showsUser) await showUser(options);
    showsUser = true;
    if (location.hash === membersLink) {
      showMembers(await ask("v1/members", options));
      hasMembers = true;
    }
    const answer = await ask("v1/spaces", options);
    const time = performance.now() / 1000;
    spaces = new Map(answer.spaces.map((space) => [space.name, space]));
    samplesBySpace = new Map(answer.spaces.map((space) => [space.name, sample(space, time)]));
    failure = null;
  } catch (error) {
    if (error.code === "unauthenticated") askForLogin();
    // The members are current even while the spaces can't be counted, and show why.
    if (hasMembers) failure = null;
    else failure = typeof error.code === "string" ? error.message : "The server doesn't answer";
  }
  show();
}

function stepThroughSpaces(step) {
  const links = [...byId("spaces").children];
  links.at((links.findIndex((link) => link.ariaCurrent) + step) % links.length)?.click();
}

addEventListener("keydown", (event) => {
  if (event.target.closest("dialog") || event.metaKey || (event.ctrlKey && !event.altKey)) return;
  const toTable = () => byId("table").focus();
  const actions =
    event.target === byId("filter")
      ? { Escape: toTable, ArrowDown: toTable }
      : {
          "/": () => byId("filter").focus(),
          "[": () => stepThroughSpaces(-1),
          "]": () => stepThroughSpaces(1),
        };
  if (!(event.key in actions)) return;
  event.preventDefault();
  actions[event.key]();
});

const root = document.documentElement;
root.dataset.theme = localStorage.theme ?? "system";
byId("theme").onclick = () => {
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const otherTheme = systemTheme === "dark" ? "light" : "dark";
  localStorage.theme = root.dataset.theme =
    root.dataset.theme === otherTheme ? "system" : otherTheme;
};

addEventListener("hashchange", () => (location.hash === membersLink ? refresh() : show()));
for (;;) {
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, pollTime));
}
