// What the page shows, and the events by which its parts hear of changes.

export const scene = {
  folders: [], // that the server serves; paths are relative to the first
  colorMaps: new Map(), // stops from 0 to 1, by name

  path: null,
  data: null, // the server's description of it
  timeIndex: 0,
  camera: null,
  homeCamera: null,
  background: [0, 0, 0],
  shows: { volume: false, paths: true, seeds: false, outline: true, legend: true, axes: true },

  loading: false, // while it is true, no pictures are asked for
  field: null,
  spec: null, // null until the field has been shown
  histogram: null,

  seeds: null,
  paths: null,
  pathLook: { map: 'turbo', radius: 1.2, inVolume: true }, // the radius is in pixels
};

export const sceneTime = () => scene.data.times[scene.timeIndex];
// What can be shown as a volume, as pairs of a name and its label.
export const fieldChoices = () =>
  new Map(
    scene.data.fields.flatMap(({ name, components }) => [
      [name, components > 1 ? `${name} (magnitude)` : name],
      ...(components === 3 ? [...'xyz'].map((axis) => Array(2).fill(`${name}.${axis}`)) : []),
    ]),
  );

export const showsVolume = () => scene.shows.volume && scene.spec !== null;
export const showsPaths = () => scene.shows.paths && scene.paths?.lines.length > 0;

const listeners = new Map();

// data     another data set is open
// spec     the field, or its whole visSpec, is another
// camera   the camera was replaced
// look     the picture must change; the argument says that more changes are coming
// overlay  only what the page itself draws must change
// time     another snapshot is chosen
// paths    a trace has ended
// seeds    the seeds were moved in the picture
// query    the argument is to be shown in the console
export function on(event, listener) {
  listeners.set(event, [...(listeners.get(event) ?? []), listener]);
}

export function emit(event, argument) {
  for (const listener of listeners.get(event) ?? []) listener(argument);
}
