package genome

import (
	"fmt"
	"strings"
)

// A Source is where packages come from. Only the owner moves one.
type Source struct {
	Revision string `json:"revision"`
}

// ParseCacheKeys reads keys in the form of Nix's trusted-public-keys, NAME:BASE64, and returns them by name.
func ParseCacheKeys(list []string) (map[string]CacheKey, error) {
	keys := map[string]CacheKey{}
	for _, text := range list {
		name, key, _ := strings.Cut(text, ":")
		if _, twice := keys[name]; twice {
			return nil, fmt.Errorf("two cache keys are named %.64q, and Nix would use only the first", name)
		}
		keys[name] = CacheKey{Key: key}
	}
	return keys, CheckCacheKeys(keys)
}
