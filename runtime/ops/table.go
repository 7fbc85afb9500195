package ops

type request struct{}

// Table lists every operation.
func Table() []*Operation { return nil }
