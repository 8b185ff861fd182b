package embed

import "math"

// A curve covers -reach to reach, at this many points a unit.
const (
	reach   = 16
	density = 256
)

// curve is a smooth function as a table. Read between its points it is within
// a few millionths, and several times faster than package math.
type curve [2*reach*density + 2]float32

func newCurve(f func(float64) float64) *curve {
	var c curve
	for i := range c {
		c[i] = float32(f(float64(i)/density - reach))
	}
	return &c
}

// at is level beyond the table's ends.
func (c *curve) at(x float32) float32 {
	x = (x + reach) * density
	if !(x > 0) {
		return c[0]
	} else if x > 2*reach*density {
		x = 2 * reach * density
	}
	i := int(x)
	return c[i] + (x-float32(i))*(c[i+1]-c[i])
}

// normalShare is the share of the normal distribution that lies below x.
func normalShare(x float64) float64 { return (1 + math.Erf(x/math.Sqrt2)) / 2 }
