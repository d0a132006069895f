// Package sets treats lists, and the keys of maps, as sets in a stable order.
package sets

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Sorted returns a sorted copy of list, without repeats.
func Sorted(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// Keys returns the keys of m, in the order of their text.
func Keys[K comparable, V any](m map[K]V) []K {
	return slices.SortedFunc(maps.Keys(m), func(a, b K) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
}

// Without returns what is in list and not in other.
func Without[T comparable](list, other []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(other, item) })
}

// Matches reports whether name fits any of the patterns, which are those of path.Match.
func Matches(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		fits, _ := path.Match(pattern, name)
		return fits
	})
}
