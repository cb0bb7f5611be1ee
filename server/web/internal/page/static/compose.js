// The ways to give a document: pasted, chosen or dropped.

import { byId, onSingleClick, setText } from "./dom.js";
import { fileName } from "./format.js";
import { keepValue } from "./storage.js";

/** @type {[extension: string, pattern: RegExp][]} What gives a format away, the surest first. */
const SIGNS = [
  [".vtt", /^WEBVTT/],
  [".srt", /^\d+\n\d\d:\d\d:\d\d,\d{3} --> /],
  [".po", /^msgid "/m],
  [".xlf", /^(<\?xml[^>]*>\s*)?<xliff\b/],
  [".xml", /^(<\?xml[^>]*>\s*)?<resources\b/],
  [".json", /^\{\s*"[^"\n]*"\s*:/],
  [".md", /^(```|~~~|#{1,6} \S|\| ?:?-{3})|\]\((https?:|[./#])|\*\*\w[^*\n]{0,200}\*\*/m],
  [".html", /^<(!doctype|html|p|div|h[1-6]|ul|table|section)[\s>]/i],
];
/** Only so many characters at the start are searched for signs, since that happens at each key. */
const SEARCHED = 20_000;

const pasted = byId("pasted", HTMLTextAreaElement);
const format = byId("format", HTMLSelectElement);
const suggestion = byId("suggestion", HTMLElement);
const accept = byId("suggestion-accept", HTMLButtonElement);

/**
 * @param {(file: File) => void} onFile
 * @param {(message: string) => void} onProblem
 * @param {() => void} onEdit
 */
export function startCompose(onFile, onProblem, onEdit) {
  keepValue(pasted);
  keepValue(format);
  onSingleClick("start", () => {
    if (pasted.value.trim()) onFile(new File([pasted.value], `document${format.value}`));
    else onProblem("Paste a document first, or choose a file.");
  });

  const chooser = byId("file", HTMLInputElement);
  onSingleClick("choose", () => chooser.click());
  chooser.onchange = () => {
    if (chooser.files?.length) onFile(chooser.files[0]);
    chooser.value = "";
  };

  const edited = () => {
    renderSuggestion();
    onEdit();
  };
  pasted.oninput = format.onchange = edited;
  renderSuggestion();
  accept.onclick = () => {
    format.value = suggestedFormat()?.value ?? format.value;
    edited();
    format.focus();
  };
  acceptDrops(onFile, onProblem);
}

/** Returns the option for the format that the text seems to be in, if it is about to be translated as plain text. */
function suggestedFormat() {
  const start = pasted.value.slice(0, SEARCHED).trimStart();
  const [extension] = (format.value === ".txt" && SIGNS.find(([, pattern]) => pattern.test(start))) || [];
  return [...format.options].find((option) => option.value === extension);
}

function renderSuggestion() {
  const name = suggestedFormat()?.text;
  setText(suggestion, name ? `This looks like ${name}. As plain text, its code and markup would be translated too.` : "");
  setText(accept, name ? `Read it as ${name}` : "");
  accept.hidden = !name;
}

/**
 * A file may be dropped anywhere, since the browser would otherwise leave the page for it.
 * @param {(file: File) => void} onFile
 * @param {(message: string) => void} onProblem
 */
function acceptDrops(onFile, onProblem) {
  const panel = byId("document", HTMLElement).classList;
  document.ondragover = (event) => {
    const hasFiles = event.dataTransfer?.types.includes("Files") ?? false;
    panel.toggle("dropping", hasFiles);
    if (hasFiles) event.preventDefault();
  };
  document.ondragleave = () => panel.remove("dropping");
  document.ondrop = (event) => {
    panel.remove("dropping");
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    const { files, items } = event.dataTransfer;
    if (files.length > 1) onProblem("Give one file at a time.");
    else if ([...items].some((item) => item.webkitGetAsEntry()?.isDirectory))
      onProblem(`“${fileName(files[0])}” is a folder. Give one file at a time.`);
    else onFile(files[0]);
  };
}
