// The text in the editor. An edit is kept in the browser until it is saved or discarded, so it
// outlives any move to another page.

export class Draft {
  /** @param {SpecFile} file */
  constructor(file) {
    this.file = file;
    const kept = JSON.parse(localStorage.getItem(file.key) ?? "null");
    const isEdit = kept !== null && kept.text !== file.text;
    /** @type {string} */
    this.text = isEdit ? kept.text : file.text;
    /** @type {string} The version of the file from which the edit began. */
    this.version = isEdit ? kept.version : file.version;
  }

  get isEdited() {
    return this.text !== this.file.text;
  }

  /** Whether the file has changed under the edit. */
  get isBehind() {
    return this.version !== this.file.version;
  }

  /** @param {string} text */
  write(text) {
    this.text = text;
    if (this.isEdited) {
      localStorage.setItem(this.file.key, JSON.stringify({ text, version: this.version }));
    } else {
      this.version = this.file.version;
      localStorage.removeItem(this.file.key);
    }
  }

  /**
   * Notes that the file now has this text.
   * @param {{ text: string, version: string }} stored
   */
  rebase({ text, version }) {
    this.file = { ...this.file, text, version };
    this.version = version;
    this.write(this.text);
  }
}
