// Package job keeps translated copies of folders up to date.
//
// A [Manager] triggers runs, under each job's overlap policy. A run sends its sentences to
// a server like any other client. It guarantees that:
//   - An output file is whole, old or new, however the process ends.
//   - No file is replaced or deleted unless the job wrote it, and it is unchanged since or its edits are stored.
//   - A correction outranks any model's translation, and is never pruned.
//   - An incremental run translates no sentence that the job remembers for the same languages, models and terms.
//   - A sentence that was left untranslated is asked for again by the next run.
//   - A translation keeps its warnings for as long as it is remembered or is in an output file.
//   - A run never replaces a later run's output.
//   - One process at a time holds a job's state.
//   - A damaged state is never written to, and stops only its own job.
package job
