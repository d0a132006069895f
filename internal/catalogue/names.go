package catalogue

import "strings"

// Names returns the names of at most limit packages that begin with a prefix, in order.
func (c *Catalogue) Names(prefix string, limit int) []string {
	return ask(c, func(x index) (names []string) {
		for key := range x.Keys(keyName + prefix) {
			if len(names) == limit {
				break
			}
			names = append(names, strings.TrimPrefix(key, keyName))
		}
		return names
	})
}
