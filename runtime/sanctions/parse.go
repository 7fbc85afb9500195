package sanctions

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/scanner-operator/scanner-operator/runtime/lists"
)

// The limits of one source. OFAC's file had 121 MB and 761 addresses in November 2025.
const (
	// maxUnpacked bounds a source, and the sum of an archive's members.
	maxUnpacked = 1 << 30
	// maxInMemory bounds what is not streamed: an archive, and a text, CSV or JSON list.
	maxInMemory  = 64 << 20
	maxAddresses = 1_000_000
)

// parser gathers the entries of one source.
type parser struct {
	lists.Part[Entry]
	// seen counts addresses of every coin: a list of Bitcoin addresses alone is not an empty file.
	seen int
	// unpacked is shared by an archive's members.
	unpacked limitedReader
}

// parse reads a source, whose format it tells by content.
func parse(r io.Reader) (lists.Part[Entry], error) {
	p := &parser{unpacked: limitedReader{left: maxUnpacked, over: fmt.Errorf("it unpacks to more than %d MiB", maxUnpacked>>20)}}
	source := bufio.NewReader(r)
	read := p.document
	if magic, err := source.Peek(4); string(magic) == "PK\x03\x04" {
		read = p.archive
	} else if err != nil && !errors.Is(err, io.EOF) {
		return p.Part, err
	}
	err := read(source)
	return p.Part, err
}

func (p *parser) archive(r io.Reader) error {
	data, err := readAll(r)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return errors.New("the zip archive is damaged or cut short")
	}
	for i, file := range archive.File {
		if file.Name == "[Content_Types].xml" || file.Name == "mimetype" {
			return errors.New("it is a spreadsheet's own format; save it as CSV")
		}
		if file.FileInfo().IsDir() || strings.HasPrefix(path.Base(file.Name), ".") { // macOS adds hidden files
			continue
		}
		member, err := file.Open()
		if err == nil {
			err = errors.Join(p.document(member), member.Close())
		}
		if err != nil {
			return fmt.Errorf("file %d of the archive: %w", i+1, err)
		}
	}
	if p.seen == 0 {
		return errors.New("the zip archive holds no list")
	}
	return nil
}

func (p *parser) document(r io.Reader) error {
	p.unpacked.r = r
	text := bufio.NewReaderSize(transform.NewReader(&p.unpacked, unicode.BOMOverride(unicode.UTF8.NewDecoder())), 64<<10)
	head, err := text.Peek(1024)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	before := p.seen
	if bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")) {
		err = p.advancedXML(text)
	} else {
		err = p.plain(text)
	}
	if err == nil && p.seen == before {
		return errors.New("it is empty, or holds no address")
	}
	return err
}

func (p *parser) plain(r io.Reader) error {
	data, err := readAll(r)
	if err != nil {
		return err
	}
	if at := bytes.IndexByte(data, 0); at >= 0 {
		return &lists.LineError{Line: lineAt(data, at), Err: errors.New("this is not text; save the list as UTF-8")}
	}
	switch start := bytes.TrimSpace(data); {
	case bytes.HasPrefix(start, []byte("[")):
		return p.jsonArray(data)
	case bytes.HasPrefix(start, []byte("{")):
		return errors.New("it is a JSON object, perhaps an error message; a JSON list is an array of strings")
	}
	return lists.ReadTable(string(data), func(row lists.Row) error {
		programmes := row.Cell("programmes", "programme", "programs", "program")
		return p.add(Entry{
			Address: row.Address, Family: row.Family,
			// Clones, since a cell would keep its whole row in memory.
			Name:       strings.Clone(row.Cell("name", "sdnname", "party", "entity")),
			Programmes: splitProgrammes(strings.Clone(programmes)),
		})
	})
}

// splitProgrammes reads "CYBER2; DPRK3" as well as OFAC's own "[CYBER2] [DPRK3]".
func splitProgrammes(cell string) (programmes []string) {
	for code := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune(",;|[]", r) }) {
		programmes = append(programmes, strings.TrimSpace(code))
	}
	return distinct(programmes)
}

func (p *parser) jsonArray(data []byte) error {
	if !json.Valid(data) {
		line := lineAt(data, len(data))
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(struct{}))); ok {
			line = lineAt(data, int(syntax.Offset))
		}
		return &lists.LineError{Line: line, Err: errors.New("the JSON is malformed or cut short")}
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for decoder.More() {
		var value string
		var e Entry
		err := decoder.Decode(&value)
		if err != nil {
			err = errors.New("a JSON list is an array of strings")
		} else if e.Family, e.Address, err = lists.Classify(value); err == nil {
			err = p.add(e)
		}
		if err != nil {
			return &lists.LineError{Line: lineAt(data, int(decoder.InputOffset())), Value: value, Err: err}
		}
	}
	return nil
}

// add keeps an entry, unless it has no family and so is another coin's.
func (p *parser) add(e Entry) error {
	if p.seen++; p.seen > maxAddresses {
		return fmt.Errorf("it holds more than %d addresses", maxAddresses)
	}
	if e.Family != "" {
		p.Entries = append(p.Entries, e)
	}
	return nil
}

func lineAt(data []byte, offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }

func readAll(r io.Reader) ([]byte, error) {
	return io.ReadAll(&limitedReader{r: r, left: maxInMemory, over: fmt.Errorf("it is larger than %d MiB", maxInMemory>>20)})
}

// limitedReader fails past its limit, where io.LimitReader would pass off the start as the whole.
type limitedReader struct {
	r    io.Reader
	left int
	over error
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if l.left -= n; l.left < 0 {
		return 0, l.over
	}
	return n, err
}
