package trekbot

import (
	"fmt"
	"os"
	"strings"
	"unicode"
)

// note tells the bot's author something, on stderr.
func note(format string, args ...any) {
	// Some of the text is the host's, and must not drive the terminal.
	text := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf(format, args...))
	fmt.Fprintln(os.Stderr, "trekbot:", text)
}
