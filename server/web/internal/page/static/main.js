// Each panel has one state in a Store, as a tagged union, and one function that draws it. Whatever a panel waits for is a task
// of its store, and a new task ends the one before. So the answer to an old question can never be shown as the current one.

import { startConnection } from "./connection.js";
import { startDocument } from "./document.js";
import { startGlossary } from "./glossary.js";
import { startJobs } from "./jobs.js";
import { startLanguages } from "./languages.js";
import { startPhrase } from "./phrase.js";
import { startQueue } from "./queue.js";

// A store calls its listeners in this order, so each panel comes after those that it reads.
startConnection();
startLanguages();
startGlossary();
startDocument();
startPhrase();
startQueue();
startJobs();
