// Package limits holds that input past each documented limit is refused, under a cap on memory and time.
package limits
