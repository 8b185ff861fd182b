//go:build !amd64

package embed

func addProductFast(_, _, _ []float32, _, _ int) bool { return false }
