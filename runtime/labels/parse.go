package labels

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
	"unique"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/scanner-operator/scanner-operator/runtime/lists"
)

// The limits of one source.
const (
	maxSize   = 64 << 20
	maxLabels = 1_000_000
	// maxText is where a name, category or title is cut, since a TagPack's header repeats it on every tag.
	maxText = 200
)

var (
	tagPackMark = regexp.MustCompile(`(^|[\r\n{,])\s*"tags"\s*:|(^|[\r\n])[ \t]*tags[ \t]*:`)
	jsonStart   = regexp.MustCompile(`^\s*[\[{]\s*[{"]`)
	// urlLike is wide on purpose: a list's name is shown to every caller, and a URL may hold a key.
	urlLike = regexp.MustCompile(`(?i)://|\bwww\.|\.\w+(:\d+)?[/?]|=`)
)

// parser gathers the labels of one source.
type parser struct {
	labels []Label
	// seen counts addresses of every coin: a list of Bitcoin addresses alone is not an empty file.
	seen             int
	unknown, damaged tally
}

// tally makes one warning of a fault that may recur on every line.
type tally struct {
	count int
	first error
}

func (t *tally) note(line int, err error) {
	if t.count++; t.first == nil {
		t.first = &lists.LineError{Line: line, Err: err}
	}
}

var errUnknownCategory = errors.New("a category is not known and has no effect on verdicts; use one such as hack, scam, exchange or other")

// parse reads a source, whose format it tells by content.
func parse(r io.Reader) (part lists.Part[Label], err error) {
	text, err := readText(r)
	if err != nil {
		return part, err
	}
	var p parser
	switch {
	case strings.HasPrefix(strings.TrimSpace(text), "<"):
		err = errors.New("this is an HTML page or other markup, not a CSV file or a TagPack")
	case strings.Contains(text, "tags") && tagPackMark.MatchString(text):
		err = p.tagPacks(text)
	case jsonStart.MatchString(text):
		err = errors.New("it is JSON without tags, perhaps an error message; give a CSV file or a TagPack")
	default:
		err = p.table(text)
	}
	if err != nil {
		return part, err
	}
	if p.seen == 0 {
		return part, cmp.Or(p.damaged.first, errors.New("it is empty, or holds no address"))
	}
	part.Entries = p.labels
	for _, t := range []tally{p.damaged, p.unknown} {
		if t.count > 0 {
			part.Warnings = append(part.Warnings, fmt.Sprintf("%v (%d in all)", t.first, t.count))
		}
	}
	return part, nil
}

func readText(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, encoding.BOMOverride(transform.Nop)), maxSize+1))
	text := string(data)
	switch {
	case err != nil:
		return "", err
	case len(text) > maxSize:
		return "", fmt.Errorf("it is larger than %d MiB", maxSize>>20)
	case strings.HasPrefix(text, "PK\x03\x04"):
		return "", errors.New("it is a workbook or a zip archive; save it as CSV, or unpack it")
	}
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", &lists.LineError{Line: number, Err: errors.New(`this is not UTF-8 text; save the file as UTF-8 ("CSV UTF-8" in a spreadsheet)`)}
		}
	}
	return text, nil
}

// add classifies a label and keeps it, unless it has no family and so is another coin's.
func (p *parser) add(line int, l Label, categories ...string) error {
	if p.seen++; p.seen > maxLabels {
		return fmt.Errorf("it holds more than %d addresses", maxLabels)
	}
	if l.Family == "" {
		return nil
	}
	var known bool
	l.Name = clean(l.Name)
	if l.Category, l.Class, known = classify(l.Name, categories); !known {
		p.unknown.note(line, errUnknownCategory)
	}
	// Interning shares the many repeats, and lets go of the rows that the texts were cut from.
	l.Name, l.Category = unique.Make(cmp.Or(l.Name, l.Category)).Value(), unique.Make(l.Category).Value()
	p.labels = append(p.labels, l)
	return nil
}

// clean makes a short line of a text, without the invisible marks that pasting leaves.
func clean(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || unicode.IsSpace(r) {
			return r
		}
		return -1
	}, clip(text))), " ")
}

func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return fmt.Sprintf("%.*s", maxText, text)
}

// sourceName gives a list's own name for itself, or nothing if that is unfit to show.
func sourceName(text string) string {
	if text = clean(text); urlLike.MatchString(text) {
		return ""
	}
	return strings.Clone(text)
}
