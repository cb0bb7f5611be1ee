// Package quota accounts for what clients can make a server hold, and divides it among them.
//
// A [Pool] is an amount of one resource. [Resources] are the pools that follow from the memory that
// the process may use. They guarantee that:
//   - No owner holds more than it leaves free, so no few owners can take it all.
//   - Work of one [Class] cannot take the reserve of another.
//   - The owners that wait take turns, and each one's least patient class goes first.
//   - A connection that nobody is charged for gives way to a newer one.
//
// The package only counts. Its callers take an amount before they allocate it.
package quota
