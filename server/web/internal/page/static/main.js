import { DocumentPane } from "./document.js";
import { watchJobs } from "./jobs.js";
import { apiKey } from "./key.js";
import { Languages } from "./languages.js";
import { PhrasePane } from "./phrase.js";
import { watchQueue } from "./queue.js";

const languages = new Languages();
const documentPane = new DocumentPane(languages);
const phrasePane = new PhrasePane(languages, () => documentPane.paragraphsLeft);

languages.onChange = () => phrasePane.translate();
languages.onSwap = () => phrasePane.swapSides();
apiKey.onChange = () => phrasePane.reconnect();

void watchQueue(() => languages.load());
void watchJobs();
await languages.load();
