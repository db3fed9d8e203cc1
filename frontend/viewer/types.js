/**
 * The JSON that the server and the viewer exchange. Image coordinates are floats in pixels of the
 * stored image, with the origin at the outer corner of the first pixel. Screen coordinates are CSS
 * pixels from the top left corner of the viewer's stage.
 *
 * @typedef {[number, number]} Point
 * @typedef {[left: number, top: number, right: number, bottom: number]} Box
 *
 * @typedef {object} Film
 * @property {string} tiles A tile's URL is this, followed by `level/column/row`.
 * @property {number} width
 * @property {number} height
 * @property {number} tile A tile's side, in pixels.
 * @property {number} levels
 * @property {8 | 16} bits
 * @property {[number, number]} window The stored values that open as black and as white.
 * @property {[number, number]} range
 * @property {number} revision
 * @property {{x: number, y: number, source?: string} | null} [spacing] Millimetres a pixel.
 *
 * @typedef {object} Input
 * @property {string} key
 * @property {"point" | "line" | "outline" | "circle"} kind
 * @property {string} label
 * @property {string} [definition]
 * @property {boolean} [required]
 * @property {number} [vertices] A line that ends by itself after this many, such as a ruler.
 *
 * @typedef {object} Mark
 * @property {Point[]} points Empty for `not visible`.
 * @property {number} [radius] In pixels along x.
 * @property {number} [uncertainty] A model's expected error, in pixels.
 *
 * @typedef {Record<string, Mark>} Marks
 *
 * @typedef {object} Construction
 * @property {"point" | "line" | "circle"} kind
 * @property {Point[]} points The point, the line's ends or the circle's centre.
 * @property {number} [radius]
 *
 * @typedef {object} Schematic
 * @property {[number, number, number, number]} view_box
 * @property {string[]} paths
 * @property {Marks} marks
 */
