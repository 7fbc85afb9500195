package ops

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// readBody decodes a POST's body. A member that it does not know is refused, since it is likely a misspelt one.
func readBody(body []byte, into any, example string) error {
	d := json.NewDecoder(bytes.NewReader(body))
	d.UseNumber()
	d.DisallowUnknownFields()
	if err := d.Decode(into); err != nil {
		return Refuse(InvalidBody, "the body must be JSON such as %s: %v", example, err)
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return Refuse(InvalidBody, "the body must be one JSON object, with nothing after it")
	}
	return nil
}
