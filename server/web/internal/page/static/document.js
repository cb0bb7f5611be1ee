import { errorMessage, jsonLines, request, ServerError } from "./api.js";
import { byId, setText } from "./dom.js";
import { asSentence, count, duration, number } from "./format.js";
import { Paragraphs } from "./paragraphs.js";

/** Takes a document, pasted or as a file, and follows its translation. */
export class DocumentPane {
  #compose = byId("compose", HTMLElement);
  #watch = byId("watch", HTMLElement);
  #pasted = byId("pasted", HTMLTextAreaElement);
  #view = byId("paragraphs", HTMLElement);
  #progress = byId("progress", HTMLProgressElement);
  #note = byId("document-note", HTMLElement);
  #announcement = byId("document-announcement", HTMLElement);
  #error = byId("document-error", HTMLElement);
  #cancel = byId("cancel", HTMLButtonElement);
  #back = byId("back", HTMLButtonElement);
  #download = byId("download", HTMLButtonElement);

  /** @type {Paragraphs | undefined} */
  #paragraphs;
  /** @type {AbortController | undefined} It is set while a translation runs. */
  #running;
  #languages;

  /** @param {import("./languages.js").Languages} languages */
  constructor(languages) {
    this.#languages = languages;
    this.#cancel.onclick = () => this.#running?.abort();
    this.#back.onclick = () => this.#showCompose();
    this.#download.onclick = () => this.#paragraphs?.download();
    byId("start", HTMLButtonElement).onclick = () => this.#translatePasted();
    byId("sample", HTMLButtonElement).onclick = () => this.#translateSample();

    const chooser = byId("file", HTMLInputElement);
    byId("choose", HTMLButtonElement).onclick = () => chooser.click();
    chooser.onchange = () => {
      this.#translateFiles([...(chooser.files ?? [])]);
      chooser.value = "";
    };
    this.#acceptDrops();
  }

  get paragraphsLeft() {
    return this.#running && this.#paragraphs ? this.#paragraphs.total - this.#paragraphs.done : 0;
  }

  /** A file may be dropped anywhere, since the browser would otherwise leave the page for it. */
  #acceptDrops() {
    const pane = byId("document", HTMLElement).classList;
    document.ondragover = (event) => {
      const hasFiles = event.dataTransfer?.types.includes("Files") ?? false;
      pane.toggle("dropping", hasFiles);
      if (hasFiles) event.preventDefault();
    };
    document.ondragleave = () => pane.remove("dropping");
    document.ondrop = (event) => {
      pane.remove("dropping");
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      this.#translateFiles([...event.dataTransfer.files]);
    };
  }

  #translatePasted() {
    const name = `document${byId("format", HTMLSelectElement).value}`;
    if (this.#pasted.value.trim()) void this.#translate(new File([this.#pasted.value], name));
    else setText(this.#error, "Paste a document first, or choose a file.");
  }

  async #translateSample() {
    if (!this.#languages.chooseEnglish())
      return setText(this.#error, "The sample is in English, which this server does not translate from.");
    try {
      const sample = await (await request("page/sample.txt")).blob();
      // The cache is bypassed, or the sample would finish before a phrase could pass it.
      await this.#translate(new File([sample], "sample.txt"), { no_cache: "true" });
    } catch (error) {
      setText(this.#error, errorMessage(error));
    }
  }

  /** @param {File[]} files */
  #translateFiles(files) {
    if (files.length > 1) setText(this.#error, "Give one file at a time.");
    else if (files.length === 1) void this.#translate(files[0]);
  }

  /**
   * @param {File} file
   * @param {Record<string, string>} [fields]
   */
  async #translate(file, fields) {
    if (this.#running) return setText(this.#error, "Cancel this document before you start another.");
    const { source, target } = this.#languages;
    if (!target) return setText(this.#error, "The server has not said yet which languages it has.");
    const body = new FormData();
    for (const [name, value] of Object.entries({ file, source, target, ...fields })) body.set(name, value);

    this.#running = new AbortController();
    const { signal } = this.#running;
    const start = performance.now();
    this.#showWatch(file.name);
    try {
      await this.#follow(await request("v1/document", { method: "POST", body, signal }), target);
      this.#end(`Finished in ${duration((performance.now() - start) / 1000)}`);
    } catch (error) {
      this.#end(signal.aborted ? "Cancelled" : "Stopped");
      if (!signal.aborted) setText(this.#error, errorMessage(error));
    }
  }

  /**
   * @param {Response} response
   * @param {string} target
   */
  async #follow(response, target) {
    for await (const { outline, paragraph, file, error } of jsonLines(response)) {
      if (error) throw new ServerError(asSentence(error));
      this.#paragraphs ??= new Paragraphs(outline, target);
      if (paragraph) this.#paragraphs.fill(paragraph);
      if (file) this.#paragraphs.setFile(file);
      const { done, total } = this.#paragraphs;
      this.#progress.value = total ? done / total : 1;
      setText(this.#note, `${number(done)} of ${count(total, "paragraph")}`);
    }
    if (!this.#paragraphs?.canDownload || this.paragraphsLeft > 0) throw new Error("the reply was cut short");
  }

  /** @param {string} how */
  #end(how) {
    this.#running = undefined;
    setText(this.#error, "");
    setText(this.#announcement, "");
    if (!this.#paragraphs) return this.#showCompose();
    const { done, failed, total, canDownload } = this.#paragraphs;
    let rest = done - failed < total ? " The rest stays as it was." : "";
    if (!canDownload) rest = " This file can be saved only once it is finished.";
    const summary = `${how}: ${number(done - failed)} of ${count(total, "paragraph")} translated.${rest}`;
    setText(this.#note, summary);
    setText(this.#announcement, summary);
    const focused = document.activeElement === this.#cancel;
    this.#cancel.hidden = true;
    this.#back.hidden = false;
    this.#download.hidden = !canDownload;
    if (focused) (canDownload ? this.#download : this.#back).focus();
  }

  /** @param {string} name */
  #showWatch(name) {
    this.#paragraphs = undefined;
    this.#view.replaceChildren();
    this.#progress.removeAttribute("value");
    setText(this.#error, "");
    setText(this.#note, `Sending ${name}`);
    setText(this.#announcement, `Translating ${name}`);
    this.#compose.hidden = this.#back.hidden = this.#download.hidden = true;
    this.#watch.hidden = this.#cancel.hidden = false;
    this.#view.focus({ preventScroll: true });
  }

  #showCompose() {
    const focused = this.#watch.contains(document.activeElement);
    setText(this.#error, "");
    this.#watch.hidden = true;
    this.#compose.hidden = false;
    if (focused) this.#pasted.focus();
  }
}
