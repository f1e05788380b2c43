// The view of the members, and of how their groups' partitions stand.

import { byId, counted, element, grouped, setText } from "./page.js";

const partitionCount = 512;

function memberRow({ id, address, host, groups, leaving, primaries, backups }, mostHeld) {
  const [leads, backsUp] = [primaries, backups].map((count) => {
    const part = element("i");
    part.style.width = `${(100 * count) / mostHeld}%`;
    return part;
  });
  const name = `${address || id}${leaving ? " (leaving)" : ""}`;
  return element(
    "tr",
    {},
    element("td", { class: `dot ${leaving ? "warn" : "good"}` }, name),
    element("td", {}, host),
    element("td", {}, groups.join(", ")),
    element("td", { class: "number" }, grouped(primaries)),
    element("td", { class: "number" }, grouped(backups)),
    element("td", {}, element("div", { class: "share" }, leads, backsUp)),
  );
}

/** A square a partition, the worst first. They tell how many, not which. */
function groupFigure({ name, backups, seeders, unavailable, without_backup, in_transfer }) {
  const troubles = [
    ["unavailable", "bad", unavailable],
    ...(backups > 0 ? [["without a backup", "warn", without_backup]] : []),
    ["in transfer", "violet", in_transfer],
  ];
  const tones = troubles.flatMap(([, tone, count]) => Array(count).fill(tone));
  const squares = Array.from({ length: partitionCount }, (_, at) =>
    element("i", { class: tones[at] ?? "good" }),
  );
  const caption = element(
    "figcaption",
    {},
    element(
      "h2",
      {},
      `Group ${name}: ${counted(seeders, "seeder")}, ${counted(backups, "backup")} a partition`,
    ),
    ...troubles.map(([label, tone, count]) =>
      element("span", { class: `dot ${tone}` }, element("b", {}, count), ` ${label}`),
    ),
  );
  return element(
    "figure",
    {},
    caption,
    element("div", { class: "partitions", "aria-hidden": true }, ...squares),
  );
}

let shown;

export function showMembers(status) {
  // Drawing the same again would undo a selection, such as of an address to copy.
  if (shown === (shown = JSON.stringify(status))) return;
  const { members, groups, trouble } = status;
  const mostHeld = Math.max(1, ...members.map(({ primaries, backups }) => primaries + backups));
  setText(
    byId("member-traits"),
    `${counted(members.length, "member")} · ${counted(groups.length, "group")}`,
  );
  setText(byId("trouble"), trouble ?? "");
  byId("members").replaceChildren(...members.map((member) => memberRow(member, mostHeld)));
  byId("groups").replaceChildren(...groups.map(groupFigure));
}
