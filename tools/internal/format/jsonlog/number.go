package jsonlog

import (
	"encoding/binary"
	"math/bits"
)

func scanNumber(text []byte, i int) int {
	if at(text, i) == '-' {
		i++
	}
	if at(text, i) == '0' {
		i++
	} else {
		i = scanDigits(text, i)
	}
	if at(text, i) == '.' {
		i = scanDigits(text, i+1)
	}
	if at(text, i)|0x20 != 'e' {
		return i
	}
	if i++; at(text, i) == '+' || at(text, i) == '-' {
		i++
	}
	return scanDigits(text, i)
}

func scanDigits(text []byte, start int) int {
	i := start
	for ; i+8 <= len(text); i += 8 {
		if others := notDigits(binary.LittleEndian.Uint64(text[i:])); others != 0 {
			i += bits.TrailingZeros64(others) / 8
			break
		}
	}
	for at(text, i)-'0' <= 9 {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}

// notDigits sets the top bit of a word's first byte that is no digit, and of none before it.
func notDigits(word uint64) uint64 {
	return ((word - '0'*each) | (word + (0x7f-'9')*each)) & (0x80 * each)
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

// decimal reads the usual number of a log, such as 0.25, several times as fast as
// strconv. Past 15 digits its last bit may differ. It reports false for any other form.
func decimal(text []byte) (float64, bool) {
	digits, i := appendDigits(0, text, 0)
	places := 0
	if i > 0 && at(text, i) == '.' {
		point := i
		digits, i = appendDigits(digits, text, i+1)
		places = i - point - 1
	}
	if i == 0 || i < len(text) || places >= len(powersOfTen) {
		return 0, false
	}
	return float64(digits) / powersOfTen[places], true
}

// appendDigits stops early where the number would overflow.
func appendDigits(number uint64, text []byte, i int) (uint64, int) {
	for ; i+8 <= len(text) && number < 1e10; i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		if notDigits(word) != 0 {
			break
		}
		// Neighbours are joined into numbers of two, four and eight digits.
		word -= '0' * each
		word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
		word = (word*100 + word>>16) & 0x0000ffff0000ffff
		number = number*1e8 + (word*10000+word>>32)&0xffffffff
	}
	for ; at(text, i)-'0' <= 9 && number < 1e17; i++ {
		number = number*10 + uint64(text[i]-'0')
	}
	return number, i
}
