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
 * @typedef {{label: string, colour: string, symbol: string, title?: string, text?: string, change?: View, image?: Uint8Array[]}} Item
 * @typedef {{label: string, items: Item[], remark?: string, hint?: boolean, colour?: string, dash?: string, room?: number, choices?: boolean}} Group `room`: it is a list, of at most so many items. `choices`: each has a change.
 * @typedef {{rows: number[], pixels: Uint8Array[]}} Thumbnails Pictures of one size, one below the other.
 * @typedef {{heading: string, sentence: string}} Side The words above one of two runs.
 * @typedef {{sentence: string, name?: string, heading?: string, sides?: Side[], panels: Record<string, PanelFrame>, inspector: Group[], values?: Record<string, string>}} Picture
 * @typedef {{name: string, joint: string, symbols: {text: string, label: string, meaning: string, groups: string[]}[]}} Term
 * @typedef {Picture & {step: number, phases: Picture[]}} Frame
 *
 * @typedef {object} Control
 * @property {string} place A panel's name, "bar" or "inspector".
 * @property {string} label
 * @property {string} [help]
 * @property {string} [look]
 * @property {View} [change]
 * @property {string} [stepAs] The part of the view to set to the step on screen.
 * @property {boolean} [pressed]
 * @property {string} [shortcut]
 * @property {{label: string, change: View}[]} [options]
 * @property {number} [chosen]
 *
 * @typedef {[number, number]} Place
 * @typedef {{id: string, label: string, help: string, takes: number, colour?: string, symbol?: string}} Tool
 * @typedef {{tools: Tool[], points: Float32Array[], first?: string, live?: boolean}} PenSpec `first`: the tool to begin with. `live`: the picture follows a drag.
 * @typedef {{id: number, tool: string, places?: Place[], onPoint?: boolean, reach?: number, live?: boolean}} Gesture
 * @typedef {{latest: number, undo: boolean, redo: boolean, refusal: string}} History
 *
 * @typedef {object} Stage
 * @property {Record<string, PanelSpec>} panels
 * @property {Control[]} controls
 * @property {Record<string, string>} dark
 * @property {"canvas" | "twin" | "row" | "twin-row" | "why" | "story"} [arrangement]
 * @property {Term[]} [formula]
 * @property {Thumbnails} [thumbnails] Of the points, to show under the pointer.
 * @property {PenSpec} [pen] If the panel "original" can be edited.
 * @property {boolean} [shortCaptions] If two lines hold every caption.
 * @property {boolean} [still] If there is no timeline.
 * @property {boolean} [slow] If frames have the phases inside each step.
 *
 * @typedef {object} Status
 * @property {number} latest The last step computed so far.
 * @property {string | null} stop
 * @property {string} meaning
 * @property {boolean} [canContinue]
 * @property {string[]} notes
 * @property {string | null} test Null while it is being computed.
 * @property {number[]} [iterations] Of each place on the timeline, if some are left out.
 *
 * @typedef {object} Reply
 * @property {string} run
 * @property {string} scene
 * @property {Status} status
 * @property {Frame[]} frames
 * @property {Stage} [stage]
 * @property {{key: string, figures: Record<string, Figure>}} [curves]
 *
 * @typedef {object} Host What a player needs of whoever embeds it.
 * @property {(scene: string, request: object) => Promise<Uint8Array | null>} request Null if it failed.
 * @property {(kind: "view" | "gesture" | "continue", value: any) => void} [act] It answers with `open`.
 * @property {(step: number | null, phase: number | null) => void} [place] Where the timeline is.
 * @property {(text: string) => void} [notice]
 * @property {boolean} [pageKeys] Whether its keys work anywhere on the page, not only with the focus.
 *
 * @typedef {{run: string, scene: string, step: number | null, phase: number | null, history?: History, play?: boolean, still?: boolean, fixed?: boolean}} Opening `fixed`: a recording, without controls.
 */

export {};
