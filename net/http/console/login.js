// Logging in and out. The secret is sent once, for a cookie that no script can read.

import { ask } from "./api.js";
import { byId, setText } from "./page.js";

const dialog = byId("login");

function basic(user, secret) {
  return `Basic ${btoa(String.fromCodePoint(...new TextEncoder().encode(`${user}:${secret}`)))}`;
}

export function askForLogin() {
  if (!dialog.open) dialog.showModal();
}

export async function showUser(options) {
  const { user } = await ask("v1/login", options);
  byId("log-out").hidden = user === null;
  setText(byId("log-out"), `Log out ${user}`);
}

// A new page keeps nothing of what the last user saw.
byId("login-form").onsubmit = async (event) => {
  event.preventDefault();
  const Authorization = basic(byId("user").value.trim(), byId("secret").value.trim());
  try {
    await ask("v1/login", { method: "POST", headers: { Authorization } });
    location.reload();
  } catch (error) {
    setText(byId("login-failure"), error.message);
  }
};

byId("log-out").onclick = async () => {
  await fetch("v1/login", { method: "DELETE" });
  location.reload();
};

dialog.oncancel = (event) => event.preventDefault();
