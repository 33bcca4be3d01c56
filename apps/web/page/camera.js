// The visSpec's camera, how the pointer moves it, and where it puts a point on the screen.

import { clamp } from './numbers.js';
import {
  add,
  along,
  between,
  cornersOf,
  cross,
  dot,
  length,
  scaled,
  subtract,
  turned,
  unit,
} from './vectors.js';

export class Camera {
  // `viewHeight` is null unless the projection is orthographic.
  constructor({ position, lookAt, up, fov = 30, viewHeight = null }) {
    Object.assign(this, { position, lookAt, up: unit(up), fov, viewHeight });
  }

  // Looks from a direction, and from just so far that a box fills the picture.
  static framing({ low, high }, outward, up, aspect) {
    const lookAt = between(low, high, 0.5);
    const size = length(subtract(high, low)) || 1;
    const camera = new Camera({ position: along(lookAt, unit(outward), size), lookAt, up });
    const { right, above, forward } = camera.directions();
    const reach = (offset) =>
      Math.max(Math.abs(dot(offset, above)), Math.abs(dot(offset, right)) / (0.85 * aspect)) /
        (0.88 * camera.#slope) -
      dot(offset, forward);
    const distance = Math.max(
      ...cornersOf(low, high).map((corner) => reach(subtract(corner, lookAt))),
    );
    camera.position = along(lookAt, forward, -(distance || size));
    return camera;
  }

  copy() {
    return new Camera(this);
  }

  get #slope() {
    return Math.tan((this.fov * Math.PI) / 360);
  }

  get distance() {
    return length(subtract(this.position, this.lookAt));
  }

  // How much the picture's height spans at the point that the camera looks at.
  get span() {
    return this.viewHeight ?? 2 * this.distance * this.#slope;
  }

  directions() {
    const forward = unit(subtract(this.lookAt, this.position));
    const right = unit(cross(forward, this.up));
    return { forward, right, above: cross(right, forward) };
  }

  // Like a turntable: about `up`, and never quite over the pole.
  orbit(sideways, upward) {
    const { forward, right } = this.directions();
    const fromPole = Math.acos(clamp(-dot(forward, this.up), -1, 1));
    const tilt = clamp(fromPole - upward, 0.01, Math.PI - 0.01) - fromPole;
    const offset = turned(subtract(this.position, this.lookAt), right, tilt);
    this.position = add(this.lookAt, turned(offset, this.up, sideways));
  }

  roll(angle) {
    const { forward, above } = this.directions();
    this.up = turned(above, forward, angle);
  }

  // In shares of the picture's height.
  pan(sideways, upward) {
    const { right, above } = this.directions();
    const shift = scaled(add(scaled(right, sideways), scaled(above, upward)), this.span);
    this.position = add(this.position, shift);
    this.lookAt = add(this.lookAt, shift);
  }

  zoom(factor) {
    if (this.viewHeight === null) this.position = between(this.lookAt, this.position, 1 / factor);
    else this.viewHeight /= factor;
  }

  // What the camera looks at keeps its size.
  setOrthographic(orthographic) {
    const { span } = this;
    if (!orthographic) {
      this.position = along(this.lookAt, this.directions().forward, -span / (2 * this.#slope));
    }
    this.viewHeight = orthographic ? span : null;
  }

  // For a picture of some size in pixels, whose y runs downward.
  lens(width, height) {
    const { forward, right, above } = this.directions();
    const { position, viewHeight } = this;
    const focal = height / (2 * this.#slope);
    const pixelsPerUnit = (depth) => (viewHeight === null ? focal / depth : height / viewHeight);
    return {
      width,
      height,
      near: this.distance * 1e-3,
      pixelsPerUnit,
      // Gives [x, y, depth]. It runs for each point of each path, so it makes no vectors.
      project(point, out = [0, 0, 0]) {
        const x = point[0] - position[0];
        const y = point[1] - position[1];
        const z = point[2] - position[2];
        out[2] = x * forward[0] + y * forward[1] + z * forward[2];
        const scale = pixelsPerUnit(out[2]);
        out[0] = width / 2 + scale * (x * right[0] + y * right[1] + z * right[2]);
        out[1] = height / 2 - scale * (x * above[0] + y * above[1] + z * above[2]);
        return out;
      },
      // The point under a pixel on the plane through `anchor`, which by default faces the camera.
      pointUnder([x, y], anchor, normal) {
        const at = (depth) => {
          const across = add(scaled(right, x - width / 2), scaled(above, height / 2 - y));
          return along(along(position, forward, depth), across, 1 / pixelsPerUnit(depth));
        };
        const facing = normal && Math.abs(dot(normal, forward)) > 0.05 ? normal : forward;
        const depth = dot(subtract(anchor, position), forward);
        const [first, second] = [at(depth), at(2 * depth)];
        return between(
          first,
          second,
          dot(subtract(anchor, first), facing) / dot(subtract(second, first), facing),
        );
      },
    };
  }
}
