package sanctions

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/lists"
)

const (
	maxDepth = 64
	// maxToken bounds one tag or run of text, which the decoder holds whole.
	maxToken = 4 << 20
	// keptOverhead is charged for each value kept, so that empty ones count against maxInMemory too.
	keptOverhead = 32
	// primaryLatin is the DocNameStatusID of a name's main spelling.
	primaryLatin = "1"
)

// sdnReader walks OFAC's advanced XML once. The schema puts the reference values before the parties and
// the parties before their sanctions, so only parties with an address need to be remembered.
type sdnReader struct {
	*parser
	decoder *xml.Decoder
	open    []string
	ended   bool
	// onText, if set, takes the text of the open element when it closes.
	onText func(string)
	text   []byte
	kept   int

	// The ids of reference values are looked up by their text, since OFAC adds one with each new coin.
	currencies               map[string]bool
	lastNameID, programmeID  string
	year, month, day         string
	party                    *party
	listed                   []*party
	byProfile                map[string]*party
	inAlias, inName, inValue bool
}

type party struct {
	id         string
	names      []namePart
	lastNames  []string
	addresses  []Entry
	programmes []string
}

type namePart struct{ group, text string }

func (p *parser) advancedXML(r io.Reader) error {
	token := &limitedReader{r: r, over: fmt.Errorf("one XML tag or text is larger than %d MiB", maxToken>>20)}
	s := &sdnReader{parser: p, decoder: xml.NewDecoder(token), currencies: map[string]bool{}, byProfile: map[string]*party{}}
	// The text is UTF-8 by now, whatever the declaration says.
	s.decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for {
		token.left = maxToken
		// RawToken skips the work on namespaces, and leaves the nesting for us to check.
		t, err := s.decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return s.finish()
		}
		if _, syntax := errors.AsType[*xml.SyntaxError](err); syntax {
			err = errors.New("the XML is malformed or cut short")
		}
		switch t := t.(type) {
		case xml.StartElement:
			err = s.start(t)
		case xml.EndElement:
			err = s.end(t.Name.Local)
		case xml.CharData:
			if s.onText != nil {
				s.text = append(s.text, t...)
				err = s.charge(len(t))
			}
		}
		if err != nil {
			line, _ := s.decoder.InputPos()
			return &lists.LineError{Line: line, Err: err}
		}
	}
}

func (s *sdnReader) start(e xml.StartElement) error {
	name, parent := e.Name.Local, ""
	switch depth := len(s.open); {
	case depth >= maxDepth:
		return fmt.Errorf("the XML is nested more than %d deep", maxDepth)
	case depth > 0:
		parent = s.open[depth-1]
	case name == "sdnList":
		return errors.New("this is OFAC's SDN.XML; use SDN_ADVANCED.XML")
	case name != "Sanctions" || s.ended:
		return errors.New("this is an HTML page or other markup, not OFAC's advanced XML")
	}
	s.open = append(s.open, name)
	switch parent {
	case "DateOfIssue":
		if field := map[string]*string{"Year": &s.year, "Month": &s.month, "Day": &s.day}[name]; field != nil {
			s.capture(func(text string) { *field = text })
		}
	case "FeatureTypeValues", "NamePartTypeValues", "SanctionsTypeValues":
		s.capture(func(text string) { s.reference(name, attribute(e, "ID"), text) })
	case "DistinctParty":
		s.party = &party{id: attribute(e, "ID")}
	case "SanctionsEntries":
		s.party = s.byProfile[attribute(e, "ProfileID")]
	default:
		if s.party != nil {
			return s.startInParty(parent, e)
		}
	}
	return nil
}

func (s *sdnReader) reference(kind, id, text string) {
	switch {
	case kind == "FeatureType" && strings.HasPrefix(text, "Digital Currency Address"):
		s.currencies[id] = true
	case kind == "NamePartType" && text == "Last Name":
		s.lastNameID = id
	case kind == "SanctionsType" && text == "Program":
		s.programmeID = id
	}
}

func (s *sdnReader) startInParty(parent string, e xml.StartElement) error {
	p := s.party
	switch name := e.Name.Local; {
	case name == "Alias":
		s.inAlias = attribute(e, "Primary") == "true"
	case name == "DocumentedName":
		s.inName = s.inAlias && len(p.names) == 0 && attribute(e, "DocNameStatusID") == primaryLatin
	case name == "NamePartValue" && s.inName:
		group := attribute(e, "NamePartGroupID")
		s.capture(func(text string) { p.names = append(p.names, namePart{group, text}) })
		return s.charge(len(group))
	case name == "NamePartGroup" && attribute(e, "NamePartTypeID") == s.lastNameID:
		group := attribute(e, "ID")
		p.lastNames = append(p.lastNames, group)
		return s.charge(len(group))
	case name == "Feature":
		s.inValue = s.currencies[attribute(e, "FeatureTypeID")]
	case name == "VersionDetail" && s.inValue:
		s.capture(func(text string) { s.address(p, text) })
	case name == "SanctionsMeasure":
		s.inValue = attribute(e, "SanctionsTypeID") == s.programmeID
	case name == "Comment" && parent == "SanctionsMeasure" && s.inValue:
		s.capture(func(text string) { p.programmes = append(p.programmes, text) })
	}
	return nil
}

// address notes a damaged value instead of failing: users cannot correct OFAC's file, and one slip in it
// must not hold back every later listing.
func (s *sdnReader) address(p *party, text string) {
	family, address, err := lists.Classify(text)
	if errors.Is(err, lists.ErrNoAddress) {
		err = errors.New("the value has the shape of no known address")
	}
	if err != nil {
		line, _ := s.decoder.InputPos()
		s.Warnings = append(s.Warnings, fmt.Sprintf("line %d of the XML was left out: %v", line, err))
		s.kept += len(s.Warnings[len(s.Warnings)-1])
		return
	}
	if len(p.addresses) == 0 {
		s.listed, s.byProfile[p.id] = append(s.listed, p), p
		s.kept += len(p.id)
	}
	p.addresses = append(p.addresses, Entry{Address: address, Family: family})
}

func (s *sdnReader) capture(take func(string)) { s.onText, s.text = take, s.text[:0] }

func (s *sdnReader) charge(size int) error {
	if s.kept += size + keptOverhead; s.kept > maxInMemory {
		return fmt.Errorf("its names and addresses take more than %d MiB", maxInMemory>>20)
	}
	return nil
}

func (s *sdnReader) end(name string) error {
	last := len(s.open) - 1
	if last < 0 || s.open[last] != name {
		return errors.New("the XML is malformed: a closing tag does not match")
	}
	s.open, s.ended = s.open[:last], last == 0
	if name == "DistinctParty" || name == "SanctionsEntry" {
		s.party = nil
	}
	if take := s.onText; take != nil {
		s.onText = nil
		take(string(bytes.TrimSpace(s.text)))
		return s.charge(0)
	}
	return nil
}

func (s *sdnReader) finish() error {
	if !s.ended {
		return errors.New("the XML is cut short")
	}
	// A file without a readable date is dated by its load.
	if issued, err := time.Parse("2006-1-2", s.year+"-"+s.month+"-"+s.day); err == nil && issued.After(s.IssuedAt) {
		s.IssuedAt = issued
	}
	for _, p := range s.listed {
		name, programmes := p.name(), distinct(p.programmes)
		for _, e := range p.addresses {
			e.Name, e.Programmes = name, programmes
			// Each entry is saved with its own copy of these.
			if err := errors.Join(s.add(e), s.charge(len(name)+len(strings.Join(programmes, ",")))); err != nil {
				return err
			}
		}
	}
	return nil
}

// name writes a person as "Last, First Middle", and anything else as it stands.
func (p *party) name() string {
	var last, rest []string
	slices.Sort(p.lastNames)
	for _, part := range p.names {
		if _, isLast := slices.BinarySearch(p.lastNames, part.group); isLast {
			last = append(last, part.text)
		} else {
			rest = append(rest, part.text)
		}
	}
	if len(last) > 0 && len(rest) > 0 {
		last[len(last)-1] += ","
	}
	return strings.Join(append(last, rest...), " ")
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
