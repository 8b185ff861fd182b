package mask

import (
	"math"
	"regexp"
	"strings"
	"sync"
)

const (
	minQuoted      = 6  // a shorter value is hidden only beside its name
	minDistinctive = 8  // a shorter value may occur in other text by chance
	minLongWord    = 15 // few ordinary words are this long
)

const commonValues = " password passwd secret secrets default postgres postgresql mysql mariadb mongodb rabbitmq redis" +
	" django flask sentinel administrator username example testing development production localhost database" +
	" string required hidden public private secret_key api_key apikey access_token refresh_token client_secret" +
	" password1 password2 new_password old_password authorization bearer docker ubuntu python system master "

// IsCommon reports whether a value is a stock password that is also an everyday word of code.
func IsCommon(value string) bool {
	return strings.Contains(commonValues, " "+strings.ToLower(value)+" ")
}

// isDistinctive reports whether a value is unlikely to occur as anything but itself.
func isDistinctive(value string) bool {
	if len(value) < minDistinctive || IsCommon(value) || strings.Contains("0123456789abcdefghijklmnopqrstuvwxyz0123456789", strings.ToLower(value)) {
		return false
	}
	return !isWords(value) || LooksRandom(value) || len(value) >= minLongWord && !strings.ContainsAny(value, "_./") && !strings.HasSuffix(value, "-password")
}

func isWords(value string) bool {
	return !strings.ContainsFunc(value, func(r rune) bool {
		return r < 0x80 && !isLetter(byte(r)) && !strings.ContainsRune("_-. /", r)
	})
}

// LooksRandom reports whether a value reads as generated rather than as words:
// it changes often between digits, letters of either case and symbols.
func LooksRandom(value string) bool {
	changes := 0
	for i := 1; i < len(value); i++ {
		before, now := classOf(value[i-1]), classOf(value[i])
		if before != now && before != joiner && now != joiner && (before != upper || now != lower) {
			changes++
		}
	}
	return len(value) >= minDistinctive && changes >= 3 && changes*5 >= len(value) &&
		!strings.ContainsAny(value, " \t") && entropy(value) > 2.5
}

type class int

const (
	symbol class = iota
	lower
	upper
	digit
	joiner
)

func classOf(b byte) class {
	switch {
	case 'a' <= b && b <= 'z' || b >= 0x80:
		return lower
	case 'A' <= b && b <= 'Z':
		return upper
	case '0' <= b && b <= '9':
		return digit
	case b == '_' || b == '-' || b == '.' || b == '/':
		return joiner
	}
	return symbol
}

func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isNameByte(b byte) bool { return isLetter(b) || isDigit(b) || b == '_' || b == '-' }

// entropy is Shannon's, in bits a byte.
func entropy(value string) float64 {
	var counts [256]int
	for i := range len(value) {
		counts[value[i]]++
	}
	bits := 0.0
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(value))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}

var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\$[A-Z_]+|\$[a-z_]+|\$\d|%[sdr]|%\w+%|%\(\w+\)s|\{[\w.\[\]'"()!:]*\}|<[\w -]+>|\*+|\.+|\?|` +
		`(?i:none|null|nil|true|false|yes|no))$|\$\{|\$\(|\{\{ ?[\w.]|\{% `)
})

// isReference reports whether a value only stands for one that is given elsewhere.
func isReference(value string) bool {
	return strings.TrimSpace(value) == "" || value == Mark || !LooksRandom(strings.Trim(value, "${}()")) && reference().MatchString(value) ||
		strings.HasPrefix(value, "${") || strings.HasPrefix(value, "$(") || value[0] == '{' && value[len(value)-1] == '}'
}
