// Has the server set the sign-in cookie, and reloads the browser's other tabs when its user changes.

/** @type {BroadcastChannel | undefined} */
let tabs;
let token = "";
let cookieToken = "";
let lastSignOut = "";

/** @param {{data: {url: string, token: string, signOut: string}}} component */
export function mount({ data }) {
  token = data.token;
  tabs ??= listen(data.url);
  if (data.signOut && data.signOut !== lastSignOut) {
    lastSignOut = data.signOut;
    tabs.postMessage("");
  }
  if (token && token !== cookieToken) setCookie(data.url, token);
}

/**
 * A message is the token now in the cookie, or empty after a sign-out.
 * @param {string} name
 */
function listen(name) {
  const channel = new BroadcastChannel(name);
  channel.onmessage = ({ data: latest }) => {
    if (!latest || (token && token !== latest)) location.reload();
  };
  return channel;
}

/**
 * @param {string} url
 * @param {string} value
 */
async function setCookie(url, value) {
  cookieToken = value;
  try {
    const headers = { "X-Mlviz-Token": value };
    const response = await fetch(url, { method: "POST", headers, keepalive: true });
    if ((await response.json()) && value === token) tabs?.postMessage(value);
  } catch {
    cookieToken = ""; // the next run of the page tries again
  }
}
