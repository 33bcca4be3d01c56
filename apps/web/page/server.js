// Calls to the server.

class ServerError extends Error {
  // Also has the server's hint, whether it was cancelled, and begin and end: bytes of the query.
  constructor({ message, ...details }) {
    super(message);
    Object.assign(this, details);
  }
}

// Gives JSON as it is, and anything else as { blob, warning }.
export async function call(name, request = {}) {
  let response;
  try {
    response = await fetch(`api/${name}`, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json' },
      body: JSON.stringify(request),
    });
  } catch {
    throw new ServerError({
      message: 'the server does not answer',
      hint: 'is `codims view` still running?',
    });
  }
  if (response.headers.get('Content-Type') === 'application/json') {
    const answer = await response.json();
    if (answer.error) throw new ServerError(answer.error);
    return answer;
  }
  if (!response.ok) {
    const reason = response.status === 413 ? 'the request is too large' : await response.text();
    throw new ServerError({
      message: reason.trim().slice(0, 300) || `HTTP status ${response.status}`,
    });
  }
  return { blob: await response.blob(), warning: JSON.parse(response.headers.get('X-Warning')) };
}

const pageName = crypto.getRandomValues(new Uint32Array(2)).join('-');

// A series of requests that share warm data on the server. Each cancels those before it.
export class Lane {
  #lane;
  #number = 0;

  constructor(purpose) {
    this.#lane = `${pageName} ${purpose}`;
    addEventListener('pagehide', () => {
      if (this.#number > 0) navigator.sendBeacon('api/close', JSON.stringify({ lane: this.#lane }));
    });
  }

  async call(name, request) {
    const number = ++this.#number;
    const [outcome] = await Promise.allSettled([
      call(name, { ...request, lane: this.#lane, number }),
    ]);
    // An answer that was on its way is as unwanted as one that was stopped.
    if (number !== this.#number)
      throw new ServerError({ message: 'the query was cancelled', cancelled: true });
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  }

  // The last result of a query, as an array of values for each column's name.
  async table(request) {
    const { results, ...remarks } = await this.call('rows', { limit: 100_000, ...request });
    const { columns, rows } = results.at(-1);
    const values = Object.fromEntries(columns.map((column) => [column.name, column.values]));
    return { values, rows, ...remarks };
  }

  cancel() {
    // The request that is stopped reports any trouble.
    if (this.#number > 0) this.call('cancel').catch(() => {});
  }

  // Shows on a <progress> how far the running request is, until `work` has ended.
  async showProgress(work, bar) {
    let ended = false;
    const end = () => (ended = true);
    work.then(end, end);
    bar.removeAttribute('value');
    for (;;) {
      await new Promise((resolve) => setTimeout(resolve, 300));
      if (ended) return;
      const { progress } = await call('progress', { lane: this.#lane }).catch(() => ({}));
      if (progress > 0 && !ended) bar.value = progress;
    }
  }
}
