// The controls that panels are made of.

import { byId, element, fill } from './dom.js';
import { hexOfRgb, rgbOfHex } from './colors.js';
import { shortNumber } from './numbers.js';

export const quiet = (text) => element('p', { className: 'quiet' }, text);

export const section = (title, ...children) =>
  element('section', {}, title && element('h2', {}, title), children);

export function row(name, ...controls) {
  const made = element(
    'div',
    { className: 'row' },
    name && element('span', { className: 'name' }, name),
    controls,
  );
  for (const control of made.querySelectorAll('input, select')) control.ariaLabel ??= name;
  return made;
}

export const button = (text, onclick, properties = {}) =>
  element('button', { onclick, ...properties }, text);

export function checkbox(text, checked, change, properties = {}) {
  const box = element('input', { type: 'checkbox', checked, ...properties });
  box.onchange = () => change(box.checked);
  return element('label', { className: 'check' }, box, text);
}

// Each choice is a text, or a pair of a value and its text.
const pairsOf = (choices) => choices.map((one) => (Array.isArray(one) ? one : [one, one]));

export function select(choices, value, change, properties = {}) {
  const pairs = pairsOf(choices);
  const made = element(
    'select',
    properties,
    pairs.map(([, text]) => element('option', {}, text)),
  );
  made.selectedIndex = Math.max(
    0,
    pairs.findIndex(([own]) => own === value),
  );
  made.onchange = () => change(pairs[made.selectedIndex][0]);
  return made;
}

export function segments(choices, value, change, properties = {}) {
  const buttons = pairsOf(choices).map(([own, text]) =>
    button(
      text,
      ({ target }) => {
        for (const one of buttons) one.ariaPressed = one === target;
        change(own);
      },
      { ariaPressed: own === value, value: own },
    ),
  );
  return element('div', { className: 'segments', ...properties }, buttons);
}

// With a placeholder it may be left empty, which is null.
export function numberInput(value, change, { accepts = () => true, ...properties } = {}) {
  const made = element('input', { type: 'text', spellcheck: false, ...properties });
  made.value = value === null ? '' : shortNumber(value, 6);
  made.onchange = () => {
    const typed = made.value.trim() === '' ? null : Number(made.value.replace('−', '-'));
    const valid =
      typed === null ? made.placeholder !== '' : Number.isFinite(typed) && accepts(typed);
    made.setCustomValidity(valid ? '' : 'This is not a number that can stand here.');
    if (valid) change(typed);
    else made.reportValidity();
  };
  return made;
}

// A slider and its number. `change` is told whether the slider is still moving.
export function slider(value, [low, high], change, { id = '', unbounded = false } = {}) {
  const steps = 1000;
  const range = element('input', { type: 'range', min: 0, max: steps, id });
  const place = (at) => (range.value = (steps * (at - low)) / (high - low));
  const number = numberInput(
    value,
    (typed) => {
      place(typed);
      change(typed, false);
    },
    { accepts: (typed) => unbounded || (typed >= low && typed <= high) },
  );
  place(value);
  number.value = shortNumber(value);
  range.oninput = () => {
    const moved = low + ((high - low) * range.value) / steps;
    number.value = shortNumber(moved);
    change(moved, true);
  };
  return [range, number];
}

export function colorInput(rgb, change, properties = {}) {
  const made = element('input', { type: 'color', value: hexOfRgb(rgb), ...properties });
  made.oninput = () => change(rgbOfHex(made.value));
  return made;
}

// Makes a <details> a menu of what `items` gives as it opens: { text, detail, choose, disabled }.
export function makeMenu(details, items) {
  const entry = ({ text, detail, choose, ...properties }) =>
    button(
      [text, element('span', { className: 'quiet' }, detail)],
      () => {
        details.open = false;
        choose();
      },
      properties,
    );
  details.firstElementChild.onclick = () => fill(details.lastElementChild, items().map(entry));
  addEventListener('pointerdown', ({ target }) => (details.open &&= details.contains(target)));
  return details;
}

// Returns a function that shows the panel with an id. With `closable`, none need be shown.
export function makeTabs(bar, { closable = false, shown = () => {} } = {}) {
  const tabs = [...bar.querySelectorAll('[data-tab]')];
  const show = (id) => {
    for (const tab of tabs) {
      tab.ariaPressed = tab.dataset.tab === id;
      byId(tab.dataset.tab).hidden = tab.dataset.tab !== id;
    }
    shown(id);
  };
  for (const tab of tabs) {
    tab.onclick = () => show(closable && tab.ariaPressed === 'true' ? null : tab.dataset.tab);
  }
  show(closable ? null : tabs[0].dataset.tab);
  return show;
}
