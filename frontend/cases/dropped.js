/** The files in a drop, a paste or a file dialog, each with its path. */

/**
 * @typedef {object} Item
 * @property {File} file
 * @property {string} path
 * @property {string} [origin] The folder that the path is relative to.
 * @property {boolean} [repeated] Whether another folder has a file of its name.
 */

/**
 * @param {FileSystemEntry} entry
 * @returns {AsyncGenerator<Item>}
 */
async function* walk(entry) {
  if (entry.isFile) {
    /** @type {File} */
    const file = await new Promise((resolve, reject) =>
      /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
    );
    yield { file, path: entry.fullPath.slice(1) };
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  // A reader gives a hundred entries at a time, and then none.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return;
    for (const child of entries) yield* walk(child);
  }
}

/**
 * In order of path, and relative to the folder if there is only one, as `import_images` has them.
 * @param {Item[]} items
 */
function arranged(items) {
  const top = `${items[0]?.path.split("/")[0]}/`;
  const start = items.every(({ path }) => path.startsWith(top)) ? top.length : 0;
  return items
    .map(({ file, path }) => ({ file, path: path.slice(start), origin: top.slice(0, start) }))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** @param {Iterable<File>} files */
export function chosen(files) {
  return arranged([...files].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
}

/** @param {DataTransfer} transfer */
export async function dropped(transfer) {
  // The browser empties the transfer as soon as this function first waits.
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.length) return chosen(transfer.files);
  const items = [];
  for (const entry of entries) for await (const item of walk(entry)) items.push(item);
  return arranged(items);
}

/**
 * Browsers call every screenshot image.png, so one is named after the time instead.
 * @param {DataTransfer} clipboard
 */
export function pasted(clipboard) {
  const time = new Date().toLocaleString("sv").replaceAll(":", "").replace(" ", "-");
  return chosen(clipboard.files).map(({ file, path }) => ({
    file,
    path: path === "image.png" ? `pasted-${time}.png` : path,
  }));
}
