// States and queue against time.

import { count, svg } from "raftcheck/dom.js";

const HEIGHT = 200;
// The margins around the curves.
const LEFT = 84;
const RIGHT = 60;
const TOP = 14;
const BOTTOM = 26;

/**
 * @param {Run["samples"]} samples
 * @param {number} room Its width in pixels, so that the labels keep their size.
 */
export function plot(samples, room) {
  const width = Math.max(300, room);
  const seconds = Math.max(0.001, ...samples.map(([time]) => time));
  const most = Math.max(2, ...samples.map(([, states]) => states));
  const x = (/** @type {number} */ time) => LEFT + (time / seconds) * (width - LEFT - RIGHT);
  const y = (/** @type {number} */ size) =>
    HEIGHT - BOTTOM - (size / most) * (HEIGHT - TOP - BOTTOM);

  const grid = [0, 0.5, 1].map((part) => [
    svg("line", {
      class: "grid",
      x1: LEFT,
      x2: x(seconds),
      y1: y(part * most),
      y2: y(part * most),
    }),
    svg("text", { x: LEFT - 8, y: y(part * most) + 4, "text-anchor": "end" }, count(part * most)),
    svg(
      "text",
      { x: x(part * seconds), y: HEIGHT - 6, "text-anchor": "middle" },
      `${(part * seconds).toFixed(seconds < 1 ? 3 : 1)} s`,
    ),
  ]);
  const curves = ["states", "queue"].map((name, place) => {
    const points = samples.map((sample) => `${x(sample[0])},${y(sample[place + 1])}`);
    const last = y(samples.at(-1)?.[place + 1] ?? 0);
    return [
      svg("polyline", { class: name, points: points.join(" ") }),
      svg(
        "text",
        { x: x(seconds) + 6, y: place === 0 ? last + 4 : Math.max(last + 4, TOP + 20) },
        name,
      ),
    ];
  });
  const label = "States found and states waiting, against time";
  const box = `0 0 ${width} ${HEIGHT}`;
  return svg(
    "svg",
    { class: "plot", viewBox: box, role: "img", "aria-label": label },
    grid,
    curves,
  );
}
