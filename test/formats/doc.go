// Package formats holds that what earlier releases stored still opens, whole.
// testdata/N holds samples of format N as the programs wrote them. Never edit or remake one.
package formats
