package labels

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/lists"
)

// maxSources is the most values that a column may have and still name lists, rather than cite evidence.
const maxSources = 32

var (
	nameHeadings     = []string{"label", "name", "nametag", "labelname", "entityname", "entity", "actor", "owner"}
	categoryHeadings = []string{"abuse", "category", "categories", "concepts"}
	// typeHeadings count only where categoryHeadings are absent, since they may also tell contracts from wallets.
	typeHeadings = []string{"labeltype", "entitytype", "type"}
)

// table reads a CSV file.
func (p *parser) table(text string) error {
	var packs, sources sourceColumn
	err := lists.ReadTable(text, func(row lists.Row) error {
		categories, err := categoriesOf(row)
		if err != nil {
			return err
		}
		l := Label{Address: row.Address, Family: row.Family}
		for _, heading := range nameHeadings {
			l.Name = cmp.Or(l.Name, row.Cell(heading))
		}
		if l.Family != "" {
			packs.add(row.Cell("pack", "tagpack"))
			sources.add(row.Cell("source"))
		}
		return p.add(row.Line, l, categories...)
	})
	for i := range p.labels {
		p.labels[i].Source = cmp.Or(packs.name(i), sources.name(i))
	}
	return err
}

// categoriesOf refuses a row whose category may be elsewhere, since a mixer would pass as harmless.
func categoriesOf(row lists.Row) ([]string, error) {
	headings := categoryHeadings
	if row.Columns(headings...) == 0 {
		headings = typeHeadings
	}
	if row.Columns(headings...) == 0 {
		return nil, errors.New(`no column above is headed "category"; start the file with a header such as address,name,category`)
	}
	if row.Overflows() {
		return nil, errors.New("the row has more cells than the header; put quotes around a value that holds the separator")
	}
	var categories []string
	for _, heading := range headings {
		if row.Columns(heading) > 1 {
			return nil, fmt.Errorf("several columns are headed %q; keep one", heading)
		}
		categories = append(categories, row.Cell(heading))
	}
	return categories, nil
}

// sourceColumn follows a column that may name each row's list, until it proves to have too many values.
type sourceColumn struct {
	values, names []string
	// rows holds each row's index in values.
	rows []uint8
}

func (c *sourceColumn) add(value string) {
	if len(c.values) > maxSources {
		return
	}
	i := slices.Index(c.values, value)
	if i < 0 {
		i, c.values, c.names = len(c.values), append(c.values, value), append(c.names, sourceName(value))
	}
	c.rows = append(c.rows, uint8(i))
}

func (c *sourceColumn) name(row int) string {
	if len(c.values) > maxSources {
		return ""
	}
	return c.names[c.rows[row]]
}
