package request

import (
	"context"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/language"
	"reeve/internal/search"
)

// Search looks in the catalogue and in the other origins. It also returns a sentence for each gap that may have spoiled the answer.
func (s *Session) Search(ctx context.Context, words string, limit int) ([]catalogue.Entry, []string) {
	return s.search(ctx, words, limit).Find(ctx, s.front.Progress)
}

// search is for a session whose catalogue is open.
func (s *Session) search(ctx context.Context, words string, limit int) search.Search {
	others := s.origins(ctx)
	return search.Search{Words: words, Limit: limit, Catalogue: s.catalogue, Others: others}
}

// parse is language.Read, which asks apt before it gives up on a name, and notes
// each gap in the catalogue that may have spoiled the reading.
func (s *Session) parse(ctx context.Context, words string, known language.Context) (language.Reading, error) {
	reading, err := language.Read(words, known)
	if err == nil && s.catalogue != nil && s.catalogue.Consult(ctx, reading.Missing, guessedFor(reading)) {
		reading, err = language.Read(words, known)
	}
	if err != nil || s.catalogue == nil {
		return reading, err
	}
	reading = s.readElsewhere(ctx, words, known, reading)
	wanted := append(guessedFor(reading), reading.Missing...)
	if sought, ok := reading.Action.(action.Search); ok {
		wanted = append(wanted, sought.Query)
	}
	reading.Notes = append(reading.Notes, s.catalogue.Caveats(wanted...)...)
	return reading, nil
}

func guessedFor(reading language.Reading) (said []string) {
	for _, guess := range reading.Guesses {
		said = append(said, guess.Said)
	}
	return said
}

// checkCatalogue brings the catalogue up to date and reports its gaps. It does not make the first one.
func (s *Session) checkCatalogue(ctx context.Context) (findings []host.Finding) {
	built, err := catalogue.Existing()
	if err != nil {
		return []host.Finding{{Code: "catalogue", Level: host.Good, Message: "the catalogue will be built when it is first needed"}}
	}
	built.Close()
	c, err := s.Catalogue(ctx)
	if err != nil {
		f := fault.From(err)
		return []host.Finding{{Code: "catalogue", Level: host.Notice, Message: f.Message, Remedy: f.Remedy}}
	}
	for _, gap := range c.Gaps() {
		findings = append(findings, host.Finding{
			Code: "catalogue-" + string(gap.Lack), Level: host.Notice, Message: strings.TrimSuffix(gap.Message, "."), Remedy: gap.Mend(),
		})
	}
	if len(findings) == 0 {
		findings = append(findings, host.Finding{Code: "catalogue", Level: host.Good, Message: "the catalogue has every list that its sources publish"})
	}
	return findings
}
