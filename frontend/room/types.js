/**
 * What annotate/reading/shown.py sends.
 *
 * @import {Construction, Film, Input, Marks, Schematic} from "../viewer/types.js"
 *
 * @typedef {object} Question
 * @property {string} key
 * @property {"choice" | "number" | "text"} kind
 * @property {string} label
 * @property {string} definition
 * @property {boolean} required
 * @property {string[]} choices
 * @property {string} unit
 * @property {number | null} minimum
 * @property {number | null} maximum
 *
 * @typedef {Record<string, string | number>} Answers
 *
 * @typedef {object} Protocol
 * @property {number} checksum
 * @property {Input[]} inputs
 * @property {Question[]} questions
 * @property {Schematic | null} schematic
 *
 * @typedef {object} Work All that a reader enters for one case.
 * @property {Marks} marks
 * @property {Answers} answers
 * @property {string} comment
 * @property {string} flag
 * @property {string[]} accepted The suggestions that have been looked at.
 * @property {number} seconds
 *
 * @typedef {Record<string, unknown>} Fields Parts of `Work` by name, such as `marks.nasion`.
 *
 * @typedef {object} Turn One assignment, as its reader may see it.
 * @property {string} token
 * @property {string} url Its page, and the stem of its endpoints.
 * @property {string} title
 * @property {number} protocol Its checksum.
 * @property {string[]} asked
 * @property {Film} film
 * @property {number} revision Of the reading that it starts from; 0 for none.
 * @property {Work} start
 * @property {Fields} draft What has changed since `start`.
 * @property {Marks | null} suggestion
 * @property {string[]} notes
 * @property {{label: string, marks: Marks}[]} others
 *
 * @typedef {{key: string, message: string}} Warning
 *
 * @typedef {object} Evaluation
 * @property {{label: string, text: string, note: string, unit: string, flags: string[]}[]} values
 * @property {Construction[]} constructions
 * @property {Warning[]} warnings
 * @property {{label: string}[]} exclusions
 * @property {Marks} derived
 */
