package labels

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/scanner-operator/scanner-operator/runtime/lists"
)

const (
	// maxTagPack is lower than maxSize, since the YAML tree takes many times the file's size.
	maxTagPack = 16 << 20
	maxDepth   = 32
	// maxFields bounds a mapping, whose keys the decoder compares pair by pair, and a list of concepts.
	maxFields = 64
)

// fields are those of a header or a tag. They stay nodes, which keep the text as it was written:
// decoded, an unquoted 0x address would be a number.
type fields map[string]yaml.Node

// tagPacks reads a stream of GraphSense TagPacks.
func (p *parser) tagPacks(text string) error {
	if len(text) > maxTagPack {
		return fmt.Errorf("a TagPack may have %d MiB; split it, or convert it to CSV", maxTagPack>>20)
	}
	// A node takes a byte or more to write, so only aliases can use this up.
	budget := 2 * len(text)
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return malformed(err)
		}
		if err := vet(&document, 0, &budget); err != nil {
			return err
		}
		if err := p.tagPack(document.Content[0]); err != nil {
			return err
		}
	}
}

// malformed keeps only the line of the decoder's error, which may quote the source.
func malformed(err error) error {
	fault := &lists.LineError{Err: errors.New("the YAML is malformed or cut short")}
	if _, err := fmt.Sscanf(err.Error(), "yaml: line %d:", &fault.Line); err != nil {
		return fault.Err
	}
	return fault
}

func faultAt(n *yaml.Node, format string, args ...any) error {
	return &lists.LineError{Line: n.Line, Err: fmt.Errorf(format, args...)}
}

// vet walks a document with its aliases expanded, so that what passes is cheap to decode.
func vet(n *yaml.Node, depth int, budget *int) error {
	switch *budget--; {
	case *budget < 0 || depth > maxDepth:
		return faultAt(n, "the YAML is nested too deep, or its aliases expand too far; write the values out")
	case n.Tag == "!include":
		return faultAt(n, "!include is not supported; copy the header's fields into the TagPack")
	case n.Kind == yaml.MappingNode && len(n.Content) > 2*maxFields:
		return faultAt(n, "there are more than %d fields", maxFields)
	case n.Kind == yaml.AliasNode:
		return vet(n.Alias, depth+1, budget)
	}
	for _, child := range n.Content {
		if err := vet(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) tagPack(root *yaml.Node) error {
	if root.ShortTag() == "!!null" { // what follows a closing ---
		return nil
	}
	header, err := fields{}.with(root)
	if err != nil {
		return err
	}
	tags := header.node("tags")
	if tags.Kind != yaml.SequenceNode {
		return faultAt(root, "a TagPack needs a list under tags")
	}
	source := sourceName(header.text("title"))
	for _, node := range tags.Content {
		tag, err := header.with(node)
		if err == nil {
			err = p.tag(node, tag, source)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) tag(node *yaml.Node, tag fields, source string) error {
	categories, err := tag.categories()
	if err != nil {
		return err
	}
	if tag.text("address") == "" {
		if tag.text("tx_hash") == "" {
			return faultAt(node, "the tag has no address")
		}
		return nil
	}
	l := Label{Name: cmp.Or(tag.text("label"), tag.text("actor")), Source: source}
	// Published packs have slips that their users cannot correct, and one must not hold back the rest.
	if l.Family, l.Address, err = lists.Classify(tag.text("address")); err != nil && !tag.isOtherCoin(err) {
		if errors.Is(err, lists.ErrNoAddress) {
			err = errors.New("its address has no known shape")
		}
		p.damaged.note(node.Line, fmt.Errorf("a tag was left out: %w", err))
		return nil
	}
	if tag.text("tag_type") == "mention" { // its concepts describe the page that named the address
		categories = []string{"mention"}
	}
	return p.add(node.Line, l, categories...)
}

// isOtherCoin excuses an address of no known shape, such as an EOS account's name, by the tag's network.
func (f fields) isOtherCoin(fault error) bool {
	network := strings.ToUpper(cmp.Or(f.text("network"), f.text("currency")))
	return errors.Is(fault, lists.ErrNoAddress) && !slices.Contains([]string{"", "ETH", "TRX", "SOL"}, network)
}

// with gives the fields of a mapping, and those of f that it does not set itself.
func (f fields) with(mapping *yaml.Node) (fields, error) {
	var own fields
	if err := mapping.Decode(&own); err != nil {
		return nil, faultAt(mapping, "expected the fields of a TagPack or a tag, each given once")
	}
	all := maps.Clone(f)
	for name, value := range own {
		all[strings.ToLower(name)] = value
	}
	return all, nil
}

func (f fields) node(name string) *yaml.Node {
	n := f[name]
	return cmp.Or(n.Alias, &n)
}

func (f fields) text(name string) string { return textOf(f.node(name)) }

func textOf(n *yaml.Node) string {
	if n.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(clip(n.Value))
}

// categories takes one word or a list of them from each field that GraphSense draws concepts from.
func (f fields) categories() (words []string, err error) {
	for _, name := range []string{"abuse", "category", "concepts"} {
		n := f.node(name)
		items := []*yaml.Node{n}
		if n.Kind == yaml.SequenceNode {
			items = n.Content
		}
		for _, item := range items {
			if item = cmp.Or(item.Alias, item); len(item.Content) > 0 || len(items) > maxFields {
				return nil, faultAt(n, "%s must be a word, or a list of up to %d", name, maxFields)
			}
			words = append(words, textOf(item))
		}
	}
	return words, nil
}
