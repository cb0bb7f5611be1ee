// Draws a chart of the last minute.

/** @typedef {{time: number, value: number}} Point Its time is in seconds. */
/** @typedef {{tone: string, lines: Point[][]}} Series */
/** @typedef {{ticks: number[], place: (value: number) => number, label: (value: number) => string}} Axis */

/** A chart shows this many seconds. */
export const SPAN = 60;

const LEFT = 48;
const BOTTOM = 18;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 */
function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.textContent = text;
  return element;
}

/**
 * Returns an axis from zero to a round number.
 * @param {number[]} values
 * @param {Axis["label"]} label
 * @returns {Axis}
 */
export function linear(values, label) {
  const most = Math.max(10, ...values);
  const unit = 10 ** Math.floor(Math.log10(most));
  const top = Math.ceil(most / unit) * unit;
  return { ticks: [0, top / 2, top], place: (value) => value / top, label };
}

/**
 * Returns an axis of seconds in powers of ten, since latencies differ by that much.
 * @param {number[]} values
 * @param {Axis["label"]} label
 * @returns {Axis}
 */
export function logarithmic(values, label) {
  const low = -2;
  const high = Math.ceil(Math.log10(Math.max(1, ...values)));
  const step = high - low > 4 ? 2 : 1;
  const ticks = [];
  for (let power = low; power <= high; power += step) ticks.push(10 ** power);
  return { ticks, place: (value) => Math.max(0, (Math.log10(value) - low) / (high - low)), label };
}

/**
 * @param {SVGSVGElement} svg
 * @param {Axis} axis
 * @param {Series[]} all
 * @param {number} now
 */
export function draw(svg, axis, all, now) {
  const { width, height } = svg.getBoundingClientRect();
  const x = (/** @type {number} */ time) => width - ((now - time) / SPAN) * (width - LEFT);
  const y = (/** @type {number} */ value) => 4 + (1 - axis.place(value)) * (height - BOTTOM - 4);

  svg.replaceChildren(
    shape("text", { x: LEFT, y: height }, "a minute ago"),
    shape("text", { x: width, y: height, "text-anchor": "end" }, "now"),
  );
  for (const tick of axis.ticks) {
    svg.append(
      shape("line", { x1: LEFT, x2: width, y1: y(tick), y2: y(tick) }),
      shape("text", { x: LEFT - 6, y: y(tick) + 4, "text-anchor": "end" }, axis.label(tick)),
    );
  }
  for (const { tone, lines } of all) {
    for (const points of lines) {
      const last = points[points.length - 1];
      svg.append(
        shape("polyline", { class: tone, points: points.map(({ time, value }) => `${x(time)},${y(value)}`).join(" ") }),
        shape("circle", { class: tone, cx: x(last.time), cy: y(last.value), r: 3 }),
      );
    }
  }
}
