// The controls of the camera, the light, and what is drawn around the data.

import { byId, fill } from './dom.js';
import { emit, on, scene, showsVolume } from './scene.js';
import { checkbox, colorInput, button, quiet, row, section, segments, slider } from './widgets.js';

const usualLighting = { ambient: 0.35, diffuse: 0.7, specular: 0.15 };

// A control's handler, which also renews the picture.
const changing =
  (change) =>
  (value, goesOn = false) => {
    change(value);
    emit('look', goesOn);
  };

const rebuilding = (change) =>
  changing((value) => {
    change(value);
    showPanel();
  });

function pictureSection() {
  const setBackground = (rgb) => (scene.background = rgb);
  const toggle = (text, name) =>
    checkbox(text, scene.shows[name], (wanted) => {
      scene.shows[name] = wanted;
      emit('overlay');
    });
  return section(
    'Picture',
    row(
      'Projection',
      segments(
        [
          [false, 'Perspective'],
          [true, 'Parallel'],
        ],
        scene.camera.viewHeight !== null,
        changing((parallel) => scene.camera.setOrthographic(parallel)),
        { id: 'projection' },
      ),
    ),
    row(
      'Background',
      button(
        'Black',
        rebuilding(() => setBackground([0, 0, 0])),
      ),
      button(
        'White',
        rebuilding(() => setBackground([1, 1, 1])),
      ),
      colorInput(scene.background, (rgb) => changing(setBackground)(rgb, true)),
    ),
    row('Show', toggle('Outline', 'outline'), toggle('Legend', 'legend'), toggle('Axes', 'axes')),
  );
}

function lightSection(spec) {
  const strength = (text, name) =>
    row(
      text,
      slider(
        Number(spec.lighting[name]),
        [0, 1.5],
        changing((value) => (spec.lighting = { ...spec.lighting, [name]: value })),
      ),
    );
  return section(
    'Light',
    checkbox(
      'Shade by the gradient',
      spec.lighting !== null,
      rebuilding((lit) => (spec.lighting = lit ? usualLighting : null)),
    ),
    spec.lighting && [
      strength('Ambient', 'ambient'),
      strength('Diffuse', 'diffuse'),
      strength('Highlight', 'specular'),
    ],
  );
}

const samplingSection = (spec) =>
  section(
    'Sampling',
    row(
      'Step',
      slider(
        spec.step,
        [0.05, 2],
        changing((step) => (spec.step = step)),
      ),
    ),
    spec.surfaces.length === 0 &&
      row(
        'Values',
        segments(
          [
            ['linear', 'Smooth'],
            ['nearest', 'Voxels'],
          ],
          spec.option('interpolation') ?? 'linear',
          changing((kind) => spec.setOption('interpolation', kind)),
        ),
      ),
  );

function showPanel() {
  if (!scene.data) return fill(byId('scene-panel'), quiet('Nothing is open.'));
  fill(
    byId('scene-panel'),
    pictureSection(),
    showsVolume() && [lightSection(scene.spec), samplingSection(scene.spec)],
    section(
      'Moving about',
      quiet(
        'Drag to orbit, and scroll or pinch to zoom. To pan, drag with Shift or the right button. To roll, drag with Ctrl.',
      ),
    ),
  );
}

export function startScenePanel() {
  for (const event of ['spec', 'camera']) on(event, showPanel);
  showPanel();
}
