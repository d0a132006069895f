package genome

import (
	"fmt"
	"strings"
	"time"
)

// An Object is a git commit, split as git splits it to check a signature.
type Object struct {
	Payload   string `json:"payload"`
	Signature string `json:"signature,omitempty"` // armoured
}

func newObject(tree, parent, author string, at time.Time, message string) Object {
	if parent != "" {
		parent = "parent " + parent + "\n"
	}
	who := fmt.Sprintf("%s <reeve@localhost> %d %s", author, at.Unix(), at.Format("-0700"))
	return Object{Payload: fmt.Sprintf("tree %s\n%sauthor %s\ncommitter %[3]s\n\n%s", tree, parent, who, message)}
}

func (o Object) parent() string {
	header, _, _ := strings.Cut(o.Payload, "\n\n")
	_, rest, _ := strings.Cut(header, "\nparent ")
	id, _, _ := strings.Cut(rest, "\n")
	return id
}

// encode puts the signature in the header, where a space continues a line.
func (o Object) encode() string {
	if o.Signature == "" {
		return o.Payload
	}
	header, message, _ := strings.Cut(o.Payload, "\n\n")
	return header + "\ngpgsig " + strings.ReplaceAll(strings.TrimSpace(o.Signature), "\n", "\n ") + "\n\n" + message
}

func parseObject(raw string) (o Object) {
	header, message, _ := strings.Cut(raw, "\n\n")
	opening := "gpgsig "
	for line := range strings.Lines(header + "\n") {
		if rest, signature := strings.CutPrefix(line, opening); signature {
			o.Signature, opening = o.Signature+rest, " "
		} else {
			o.Payload, opening = o.Payload+line, "gpgsig "
		}
	}
	o.Payload += "\n" + message
	return o
}
