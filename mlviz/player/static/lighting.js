// Lines that belong to a group of pairs: finding one under the pointer, and lighting its group.

/** @import { Axis } from "./plotly.js" */
/** @import { Trace } from "./types.js" */

/**
 * @param {Trace[]} traces
 * @param {string[] | null} groups
 * @returns {Trace[]}
 */
export function withLit(traces, groups) {
  if (!groups) return traces;
  return traces.map((trace) => {
    if (!trace.meta?.groups) return trace;
    const lit = groups.some((group) => trace.meta.groups.includes(group));
    return lit ? { ...trace, opacity: 1, line: { ...trace.line, width: trace.line.width + 0.7 } } : { ...trace, opacity: 0.06 };
  });
}

/**
 * The groups of the nearest such line within `reach` pixels.
 * @param {Trace[]} traces
 * @param {[Axis, Axis]} axes
 * @param {number[]} pixel
 * @param {number} reach
 * @returns {string[] | null}
 */
export function groupsAt(traces, [x, y], [left, top], reach) {
  let groups = null;
  for (const trace of traces.filter(({ meta }) => meta?.groups)) {
    for (let i = 1; i < trace.x.length; i++) {
      const [u, v] = [x.pixel(trace.x[i - 1]) - left, y.pixel(trace.y[i - 1]) - top];
      const [du, dv] = [x.pixel(trace.x[i]) - left - u, y.pixel(trace.y[i]) - top - v];
      const share = Math.min(Math.max(-(u * du + v * dv) / (du * du + dv * dv), 0), 1);
      const distance = Math.hypot(u + share * du, v + share * dv); // NaN at a gap between lines
      if (distance < reach) [reach, groups] = [distance, trace.meta.groups];
    }
  }
  return groups;
}
