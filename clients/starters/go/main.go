// A bot for any trekctl game. What it prints shows up in `trekctl logs last`.
package main

import (
	"slices"
	"strings"

	"trekbot"
	"trekbot/trekv1"
)

var energy = map[string]int{"butterfly": 1, "mouse": 2, "rabbit": 3, "pig": 4, "deer": 5}

// memory is turn.State: add fields for what you want to keep during a game.
type memory struct{}

func main() {
	trekbot.Bot[memory]{Choose: choose}.Run()
}

// choose is where your thinking goes: return one of turn.Legal.
func choose(turn *trekbot.Turn[memory]) string {
	if turn.Outside() {
		// An outside game: read its JSON view here, into a struct or a map, with turn.ReadView(&view).
		return turn.Legal[0]
	}
	if turn.Name == trekbot.EchoTango {
		if worthFighting(turn.View.GetEchoTango(), turn.Seat) {
			return "fight"
		}
		return "retreat"
	}
	if slices.Contains(turn.Legal, "forward") {
		return "forward"
	}
	view := turn.View.GetTrickyTrek()
	return slices.MaxFunc(turn.Legal, func(a, b string) int {
		return worth(a, view, turn.Seat) - worth(b, view, turn.Seat)
	})
}

// worth is how good a pick such as "mouse+pig" looks, if no other lion moved first.
func worth(pick string, view *trekv1.TrickyTrekView, seat int) int {
	// The row runs from rear to front, with 0 for a lion. What we spend joins it at the front.
	var ahead []int
	for _, prey := range view.Row[view.Lions[seat]:] {
		if prey > 0 {
			ahead = append(ahead, int(prey))
		}
	}
	spent, leap := strings.Split(pick, "+"), 0
	for _, animal := range spent {
		ahead = append(ahead, energy[animal])
		leap += energy[animal]
	}
	if leap >= len(ahead) {
		return 1000 // reaches the front, and wins
	}
	return leap + 2*ahead[leap-1] - 8*len(spent)
}

// worthFighting reckons that each hit on a planet costs 1 population on average, which is 3 points.
func worthFighting(view *trekv1.EchoTangoView, seat int) bool {
	ship, planet := view.Ships[seat], view.Planet
	loot := 2*planet.Seeds + planet.Livestock
	return loot > 3*planet.Population && ship.Population > planet.Population+1
}
