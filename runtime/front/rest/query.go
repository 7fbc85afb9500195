package rest

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/scanner-operator/scanner-operator/runtime/front/invoke"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// parseQuery picks the accepted parameters out of a query string. url.ParseQuery would drop a pair
// that it cannot decode, and the answer would then ignore a filter without saying so.
func parseQuery(query string, accepted []ops.Param, strict bool) (map[string]string, *ops.Error) {
	args := map[string]string{}
	var first *ops.Error // held back, since an unknown parameter is reported before any other fault
	for pair := range strings.SplitSeq(query, "&") {
		if pair == "" {
			continue
		}
		name, escaped, _ := strings.Cut(pair, "=")
		if decoded, err := url.QueryUnescape(name); err == nil {
			name = decoded
		}
		i := slices.IndexFunc(accepted, func(p ops.Param) bool { return p.Name == name })
		if i < 0 && strict {
			return nil, invoke.Unknown(name, accepted)
		}
		if i >= 0 {
			first = cmp.Or(first, setArg(args, accepted[i], escaped))
		}
	}
	if first != nil {
		return nil, first
	}
	return args, nil
}

func setArg(args map[string]string, p ops.Param, escaped string) *ops.Error {
	value, err := url.QueryUnescape(escaped)
	if err != nil {
		return ops.Refuse(p.Code, "%s is not properly percent-encoded", p.Name)
	}
	if earlier, repeated := args[p.Name]; repeated && earlier != value {
		return ops.Refuse(p.Code, "%s is given with different values; give it once", p.Name)
	}
	args[p.Name] = value
	return nil
}
