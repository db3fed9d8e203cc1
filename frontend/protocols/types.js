/**
 * The JSON of annotate/protocols/views.
 *
 * @import {Evaluation, Question} from "../room/types.js"
 * @import {Film, Input, Schematic} from "../viewer/types.js"
 *
 * @typedef {object} Protocol
 * @property {string} source
 * @property {Input[]} inputs
 * @property {Question[]} questions
 * @property {Schematic | null} schematic
 *
 * @typedef {{url: string, film: Film}} Opened
 *
 * @typedef {Evaluation["values"][number] & {key: string, spread: string, rates: string[][]}} Row
 * @typedef {Omit<Evaluation, "values"> & {
 *   values: Row[], exclusions: {label: string}[], spacing: Film["spacing"]}} Measured
 *
 * @typedef {Record<string, unknown>} Entry One item of a list in a protocol file.
 * @typedef {Record<string, unknown>} Draft A protocol file, with every scalar as text.
 * @typedef {{cause: string, line: number, location: (string | number)[]}} Fault
 * @typedef {{source: string, document?: Draft, protocol?: Protocol, fault?: Fault}} Checked
 */
