// The slider over a series' snapshots, and playing them.

import { byId, element, fill } from './dom.js';
import { clamp, shortNumber } from './numbers.js';
import { pictureIsReady } from './pictures.js';
import { emit, on, scene, sceneTime } from './scene.js';
import { pathsAreReady } from './tracing.js';
import { button } from './widgets.js';

const range = element('input', { type: 'range', min: 0, id: 'time', ariaLabel: 'Snapshot' });
const label = element('output');
const playButton = button('Play', () => setPlaying(!playing), { id: 'play' });
let playing = null; // an object for each time that play is pressed

function showTime() {
  range.value = scene.timeIndex;
  fill(
    label,
    `t = ${shortNumber(sceneTime(), 6)}`,
    element(
      'span',
      { className: 'quiet' },
      ` · ${scene.timeIndex + 1} / ${scene.data.times.length}`,
    ),
  );
}

function goTo(index, goesOn) {
  scene.timeIndex = index;
  showTime();
  emit('time');
  emit('look', goesOn);
}

// No snapshot is skipped: each stays until its picture has come.
async function setPlaying(wanted) {
  const own = (playing = wanted ? {} : null);
  playButton.textContent = wanted ? 'Pause' : 'Play';
  while (own && playing === own) {
    const count = scene.data.times.length;
    goTo((scene.timeIndex + 1) % count, false);
    const pause = new Promise((resolve) => setTimeout(resolve, clamp(4000 / count, 40, 300)));
    await Promise.all([pause, pictureIsReady(), pathsAreReady()]);
  }
}

export function startTimeBar() {
  fill(byId('time-bar'), playButton, range, label);
  range.oninput = () => {
    setPlaying(false);
    goTo(Number(range.value), true);
  };
  on('data', () => {
    setPlaying(false);
    byId('time-bar').hidden = scene.data.times.length < 2;
    range.max = scene.data.times.length - 1;
    showTime();
  });
}
