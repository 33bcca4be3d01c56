// Errors, warnings and signs of work, over the picture.

import { byId, element, fill } from './dom.js';
import { button } from './widgets.js';

const shown = new Map(); // by topic

export const describeError = (error) => [
  element('div', {}, error.message),
  error.hint ? element('div', { className: 'quiet' }, error.hint) : null,
];

export function dismiss(topic) {
  shown.get(topic)?.remove();
  shown.delete(topic);
}

// A message replaces the one before it on its topic.
function show(topic, kind, content) {
  dismiss(topic);
  const message = element(
    'div',
    { className: `message ${kind}` },
    element('div', {}, content),
    button('×', () => dismiss(topic), { ariaLabel: 'Dismiss' }),
  );
  shown.set(topic, message);
  byId('messages').append(message);
  return message;
}

export function showError(topic, error) {
  if (!error.cancelled) show(topic, 'error', describeError(error));
}

export function showWarnings(topic, warnings) {
  if (warnings.length === 0) return;
  const message = show(`${topic} warning`, 'warning', warnings.join('\n'));
  setTimeout(() => message.remove(), 12_000);
}

// Runs what the user asked for, and shows its error if it fails.
export async function attempt(topic, action) {
  dismiss(topic);
  try {
    await action();
  } catch (error) {
    showError(topic, error);
  }
}

const activities = [];

function showLatestActivity() {
  byId('activity').hidden = activities.length === 0;
  fill(byId('activity'), activities.at(-1));
}

// Waits for work on a lane. If it takes a while, shows its progress and a button to cancel it.
export async function attend(label, lane, work) {
  const bar = element('progress');
  const parts = [label, bar, button('Cancel', () => lane.cancel())];
  const timer = setTimeout(() => {
    activities.push(parts);
    showLatestActivity();
    lane.showProgress(work, bar);
  }, 500);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
    if (activities.includes(parts)) activities.splice(activities.indexOf(parts), 1);
    showLatestActivity();
  }
}
