// The server's HTTP interface.

export const spacePath = (name) => `v1/spaces/${encodeURIComponent(name)}`;

/** Gives the answer's JSON. Throws the server's error, or the browser's. */
export async function ask(path, options = {}) {
  const response = await fetch(path, options);
  const answer = await response.json();
  if (answer.error) throw Object.assign(new Error(), answer.error);
  return answer;
}

/** As JSON.parse, but an integer that a Number would round becomes a BigInt. */
function parseExactly(json) {
  if (!/\d{16}/.test(json)) return JSON.parse(json);
  return JSON.parse(json, (_name, value, { source }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source)
      ? BigInt(source)
      : value,
  );
}

// The server sends at least a comment every 15 seconds.
const longestSilence = 40_000;

/**
 * Gives each event of a stream to `receive`, until the signal aborts or an `error` event ends it.
 * A lost connection is the event `disconnected`, and is then resumed. EventSource would hide why a
 * filter is refused, and would go on reading however far behind the page is.
 */
export async function follow(url, signal, receive) {
  const headers = {};
  let id;
  while (!signal.aborted) {
    const silence = new AbortController();
    let watchdog;
    try {
      const response = await fetch(url, {
        headers,
        signal: AbortSignal.any([signal, silence.signal]),
      });
      if (!response.ok && response.status < 500) {
        return receive({ event: "error", ...(await response.json()) });
      }
      if (response.ok) receive({ event: "connected" });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let rest = "", part; !(part = await reader.read()).done && !signal.aborted;) {
        clearTimeout(watchdog);
        watchdog = setTimeout(() => silence.abort(), longestSilence);
        const lines = part.value.split("\n");
        lines[0] = rest + lines[0];
        rest = lines.pop();
        for (const line of lines) {
          if (line.startsWith("id: ")) id = line.slice(4);
          if (!line.startsWith("data: ")) continue;
          const event = parseExactly(line.slice(6));
          headers["Last-Event-ID"] = id;
          // The user's rights have changed, and asking again tells whether they still suffice.
          if (event.error?.code === "unauthenticated") continue;
          receive(event);
          if (event.event === "error") return;
        }
      }
    } catch (error) {
      if (!(error instanceof TypeError) && error.name !== "AbortError") throw error;
    } finally {
      clearTimeout(watchdog);
    }
    if (signal.aborted) return;
    receive({ event: "disconnected" });
    await new Promise((resolve) => setTimeout(resolve, 500));
  }
}
