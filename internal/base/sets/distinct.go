package sets

import "slices"

// Distinct joins lists, and keeps the first of each item.
func Distinct[T comparable](lists ...[]T) (out []T) {
	for _, item := range slices.Concat(lists...) {
		if !slices.Contains(out, item) {
			out = append(out, item)
		}
	}
	return out
}
