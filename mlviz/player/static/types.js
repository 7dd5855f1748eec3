/**
 * The shapes of what the server sends. Traces and layouts are Plotly's own.
 *
 * @typedef {Record<string, any>} Trace
 * @typedef {Record<string, any>} Layout
 * @typedef {Record<string, unknown>} View
 * @typedef {{label: string, colour: string, dash: string, value: string}} Key
 * @typedef {{title: string, remark?: string, curve?: boolean, top?: boolean, layout?: Layout, bases?: Record<string, Trace>}} PanelSpec
 * @typedef {{traces?: Trace[], caption?: string, legend?: Key[]}} PanelFrame
 * @typedef {{traces: Trace[], layout: Layout, note: string, jump?: {label: string, step: number}}} Figure
 * @typedef {{label: string, colour: string, symbol: string, title?: string, image?: Uint8Array[]}} Item
 * @typedef {{label: string, items: Item[], remark?: string, hint?: boolean, colour?: string, dash?: string}} Group
 * @typedef {{heading: string, sentence: string}} Side The words above one of two runs.
 * @typedef {{sentence: string, name?: string, heading?: string, sides?: Side[], panels: Record<string, PanelFrame>, inspector: Group[]}} Picture
 * @typedef {Picture & {step: number, phases: Picture[]}} Frame
 *
 * @typedef {object} Control
 * @property {string} place A panel's name, "bar" or "inspector".
 * @property {string} label
 * @property {string} [help]
 * @property {View} [change]
 * @property {string} [stepAs] The part of the view to set to the step on screen.
 * @property {boolean} [pressed]
 * @property {string} [shortcut]
 * @property {{label: string, change: View}[]} [options]
 * @property {number} [chosen]
 *
 * @typedef {[number, number]} Place
 * @typedef {{id: string, label: string, help: string, takes: number, colour?: string, symbol?: string}} Tool
 * @typedef {{tools: Tool[], points: Float32Array[]}} PenSpec
 * @typedef {{id: number, tool: string, places?: Place[], onPoint?: boolean, reach?: number}} Gesture
 * @typedef {{latest: number, undo: boolean, redo: boolean, refusal: string}} History
 *
 * @typedef {object} Stage
 * @property {Record<string, PanelSpec>} panels
 * @property {Control[]} controls
 * @property {Record<string, string>} dark
 * @property {"canvas" | "twin" | "row" | "twin-row"} [arrangement]
 * @property {PenSpec} [pen] If the panel "original" can be edited.
 * @property {boolean} [still] If there is no timeline.
 *
 * @typedef {object} Status
 * @property {number} latest The last step computed so far.
 * @property {string | null} stop
 * @property {string} meaning
 * @property {boolean} canContinue
 * @property {string[]} notes
 * @property {string | null} test Null while it is being computed.
 * @property {number[]} [iterations] Of each place on the timeline, if some are left out.
 *
 * @typedef {object} Reply
 * @property {number} serial
 * @property {string} run
 * @property {string} scene The query string of the link to this view.
 * @property {View} view
 * @property {{step: number | null, phase: number | null}} opening
 * @property {Status} status
 * @property {number} [telling]
 * @property {Frame[]} frames
 * @property {History} [history] Missing in an exported animation, which has no server.
 * @property {Stage} [stage]
 * @property {{key: string, figures: Record<string, Figure>}} [curves]
 */

export {};
