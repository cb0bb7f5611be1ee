// Package openai is an engine that translates with the language models of an OpenAI-compatible
// server, such as llama.cpp, vLLM or Ollama. It guarantees that:
//
//   - text and the key go only to the configured URL, and are in no error or log;
//   - at most [Config.Calls] calls are open, each for one sentence, and a cancel ends its call;
//   - an answer that was cut off, filtered or refused is an error;
//   - a sentence fails for a failed call only if the server can translate another. Otherwise the engine
//     stops, with a [worker.ConfigError] if the server has rejected the key or the model.
package openai
