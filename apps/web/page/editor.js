// A text area for queries, which colours their words and marks where an error points.

import { element, fill } from './dom.js';

const keywords =
  `select from where group by order having limit offset as and or not in is null true false with
  recursive union all except intersect join left right full outer inner cross on using distinct case when then else
  end between like exists values asc desc over partition filter create view replace copy to set explain analyze
  begin procedure for do cast`
    .trim()
    .split(/\s+/);
const tokens = new RegExp(
  String.raw`(?<comment>--.*|/\*[^]*?(?:\*/|$))|(?<text>'[^']*'?)|(?<name>"[^"]*"?)` +
    String.raw`|(?<number>\b\d[\d.]*(?:e[-+]?\d+)?)|(?<keyword>\b(?:${keywords.join('|')})\b)`,
  'gi',
);
const longestColoured = 50_000;

// The server counts bytes of UTF-8.
const charactersIn = (text, bytes) =>
  new TextDecoder().decode(new TextEncoder().encode(text).slice(0, bytes)).length;

export class Editor {
  #area = element('textarea', { id: 'query-text', spellcheck: false, ariaLabel: 'Query' });
  #behind = element('pre', { ariaHidden: true });
  element = element('div', { className: 'editor' }, this.#behind, this.#area);

  constructor(run) {
    this.#area.oninput = () => this.#paint();
    this.#area.onscroll = () => (this.#behind.scrollTop = this.#area.scrollTop);
    this.#area.onkeydown = (event) => {
      if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      run();
    };
  }

  get text() {
    return this.#area.value;
  }

  set text(text) {
    this.#area.value = text;
    this.#paint();
  }

  // Marks the bytes from `begin` up to `end`; with neither, none.
  mark({ begin = 0, end = 0 } = {}) {
    const wrong = [begin, end].map((bytes) => charactersIn(this.text, bytes));
    this.#paint(wrong);
    const top = this.#behind.querySelector('.wrong')?.offsetTop;
    if (top !== undefined) this.#area.scrollTop = top - this.#area.clientHeight / 3;
  }

  #paint([begin, end] = [0, 0]) {
    const text = `${this.text}\n`;
    const kinds = new Map([[0, '']]); // by the place at which each begins
    for (const { index, groups, 0: word } of text.slice(0, longestColoured).matchAll(tokens)) {
      kinds
        .set(
          index,
          Object.keys(groups).find((kind) => groups[kind] !== undefined),
        )
        .set(index + word.length, '');
    }
    const cuts = [...new Set([...kinds.keys(), begin, end, text.length])].sort((a, b) => a - b);
    let kind = '';
    fill(
      this.#behind,
      cuts.slice(0, -1).map((from, i) => {
        kind = kinds.get(from) ?? kind;
        return element(
          'span',
          { className: `${kind} ${from >= begin && from < end ? 'wrong' : ''}` },
          text.slice(from, cuts[i + 1]),
        );
      }),
    );
    this.#behind.scrollTop = this.#area.scrollTop;
  }
}
