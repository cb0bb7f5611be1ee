// Package firefox fetches the models that Firefox translates with from Mozilla's registry, and
// keeps them in a cache.
//
// It guarantees that:
//   - A model's folder is whole or absent, however a fetch ends.
//   - Its weights have the size and the SHA-256 that the registry states. The registry states
//     neither for the other files, which are checked by gzip's own checksum.
//   - Nothing that a registry says chooses a path on the disk, and every read is bounded.
//   - Processes that share a cache download a model once, and different models do not wait for each other.
//   - A model that is in the cache needs no network, no lock and no write.
//
// The registry's format is that of db/updater.py in https://github.com/mozilla/translations.
package firefox

// Prefix and a [Model]'s name make the name under which Tarry offers it.
const Prefix = "firefox:"

// Licence is the SPDX identifier of the models' licence.
const Licence = "MPL-2.0"
