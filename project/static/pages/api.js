// The public API, called with the login's session.

export class ApiError extends Error {
  constructor({ code, message, request_id }, status) {
    super(message);
    Object.assign(this, { code, status, requestId: request_id });
  }
}

// The cookie, not the page: logging in again in another tab changes the token.
export const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";

export async function request(method, url, body, signal) {
  const response = await fetch(url, {
    method,
    signal,
    headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
    body: body instanceof Blob ? body : JSON.stringify(body),
  });
  if (response.ok) return response;
  const fallback = { error: { code: "http", message: `HTTP ${response.status}` } }; // a proxy's own error page
  throw new ApiError((await response.json().catch(() => fallback)).error, response.status);
}

export async function call(...options) {
  const response = await request(...options);
  return response.status === 204 ? null : response.json();
}

export const get = (url) => call("GET", url);

/** The page after this one. Only the path is used, since behind a proxy the server may not know its own scheme. */
export function nextOf(page) {
  const url = page.next && new URL(page.next, location);
  return url && url.pathname + url.search;
}

/** Yields [name, data] for each server-sent event. EventSource cannot POST. */
export async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (unfinished + chunk.value).split("\n\n");
    unfinished = blocks.pop();
    for (const block of blocks) {
      const event = block.match(/^event: ?(\w+)\ndata: ?([^\n]*)/m);
      if (event) yield [event[1], JSON.parse(event[2])];
    }
  }
}
