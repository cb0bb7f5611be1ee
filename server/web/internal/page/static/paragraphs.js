// Draws a translation's paragraphs, and leads to the sentences that have warnings.

import { byId, create } from "./dom.js";
import { asSentence, count, sentences } from "./format.js";
import { describeWarnings } from "./warnings.js";

/** @typedef {import("./translation.js").Translation} Translation */

/** Paragraphs are grouped, so that the browser need lay out only the groups in view. */
const GROUP = 100;

const view = byId("paragraphs", HTMLElement);

/**
 * What is on the page, so that only what is new is drawn.
 * @type {{translation?: Translation, elements: HTMLElement[], finished: number}}
 */
let drawn = { elements: [], finished: 0 };

/** @param {Translation | undefined} translation */
export function renderParagraphs(translation) {
  if (translation !== drawn.translation) drawOriginal(translation);
  if (!translation) return;
  for (const paragraph of translation.finished.slice(drawn.finished)) {
    drawFinished(drawn.elements[paragraph.index], paragraph, translation);
  }
  drawn.finished = translation.finished.length;
}

/** @param {Translation | undefined} translation */
function drawOriginal(translation) {
  const { paragraphs = [], source = "" } = translation?.outline ?? {};
  const elements = paragraphs.map(({ text }) => Object.assign(create("p", "pending", text), { dir: "auto", lang: source }));
  view.replaceChildren();
  for (let i = 0; i < elements.length; i += GROUP) view.append(create("div", "", ...elements.slice(i, i + GROUP)));
  view.scrollTop = 0;
  drawn = { translation, elements, finished: 0 };
}

/**
 * @param {HTMLElement} element
 * @param {import("./translation.js").Finished} paragraph
 * @param {Translation} translation
 */
function drawFinished(element, { index, text, error, flagged = [], flagged_count = 0 }, { pair, outline }) {
  element.className = error ? "bad" : flagged.length > 0 ? "urgent" : "";
  element.lang = pair.target;
  element.replaceChildren();
  const notes = [];
  let end = 0;
  for (const [i, sentence] of flagged.entries()) {
    const id = `flagged-${index}-${i}`;
    // A sentence inside another's markup may have been marked with that one. Its mark is then empty.
    const found = text.indexOf(sentence.text, end);
    const [start, length] = found < 0 ? [end, 0] : [found, sentence.text.length];
    element.append(text.slice(end, start), Object.assign(create("mark", "", text.slice(start, start + length)), { id }));
    end = start + length;
    notes.push(Object.assign(noteAbout(sentence, outline.source), { id: `${id}-note` }));
  }
  if (flagged_count > flagged.length) {
    notes.push(smallNote(`This paragraph has ${count(flagged_count - flagged.length, "more such sentence")}.`));
  }
  element.append(text.slice(end), ...notes);
}

const smallNote = (/** @type {(Node | string)[]} */ ...parts) =>
  Object.assign(create("small", "", ...parts), { dir: "ltr", lang: "en" });

/**
 * @param {import("./translation.js").Flagged} sentence
 * @param {string} lang of the original
 */
function noteAbout({ where, source, warnings = [], warning_codes = [], error }, lang) {
  const place = create("strong", "", asSentence(where).replace(/\.$/, ": "));
  if (error) return smallNote(place, `The engine could not translate this sentence. ${asSentence(error)}`);
  const original = Object.assign(create("q", "", source), { dir: "auto", lang });
  return smallNote(place, sentences(...describeWarnings(warnings, warning_codes), "The original is "), original);
}

/**
 * Shows the next or the previous flagged sentence, and returns its text and its note. The last one leads back to the first.
 * @param {1 | -1} step
 */
export function visitFlagged(step) {
  const marks = [...view.querySelectorAll("mark")];
  const from = marks.findIndex((mark) => mark.ariaCurrent);
  const index = from < 0 ? Math.min(step, 0) : from + step;
  const mark = marks.at(index % marks.length);
  if (!mark) return "";
  if (from >= 0) marks[from].ariaCurrent = null;
  mark.ariaCurrent = "true";
  view.scrollTop += mark.getBoundingClientRect().top - view.getBoundingClientRect().top - view.clientHeight / 4;
  return sentences(mark.textContent, byId(`${mark.id}-note`, HTMLElement).textContent);
}
