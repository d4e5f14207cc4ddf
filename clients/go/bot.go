// Package trekbot seats a Go bot at a trekctl host. The bot turns a [Turn] into an action;
// the package seals and reveals it, checks the other seats, keeps receipts and reconnects.
//
//	trekbot.Bot[struct{}]{
//		Choose: func(turn *trekbot.Turn[struct{}]) string { return turn.Legal[0] },
//	}.Run()
package trekbot

import (
	"time"

	"trekbot/trekv1"
)

// The names of the games that come with trekctl.
const (
	TrickyTrek = "tricky-trek"
	EchoTango  = "echo-tango"
)

// Bot plays games, and keeps a state of type S for each. Within one game its functions are
// called in order and never overlap. Different games run on different goroutines.
type Bot[S any] struct {
	// Choose returns one of turn.Legal, or any other action that an outside game allows.
	Choose func(turn *Turn[S]) string
	// Start, if set, is called once a game, before its first turn.
	Start func(game *Game[S])
	// End, if set, is called once a game, with its result and receipt.
	End func(end *End[S])
	// MaxGames is how many games to take at once; 0 means 1. Their clocks run together.
	MaxGames uint32
}

// Game is a game in which the bot has a seat.
type Game[S any] struct {
	ID      string
	Name    string   // TrickyTrek, EchoTango or an outside game's
	Seat    int      // this bot's, from 0
	Players []string // names, by seat
	Options *trekv1.Options
	Clock   *trekv1.Clock
	// BotSeed lets a bot be random yet repeatable. It tells nothing of the dice.
	BotSeed uint64
	// State is the bot's own. It starts as the zero value and lasts for the game.
	State S
}

// Turn is a decision that the bot must make.
type Turn[S any] struct {
	*Game[S]
	Step int
	// Legal lists the actions allowed. The first is played for a seat that faults.
	Legal []string
	// View is what the seat sees: use GetTrickyTrek, GetEchoTango or [Turn.ReadView].
	View *trekv1.View
	// Events is what happened in public since the last call. Each event is given once.
	Events []*trekv1.Event
	// Time is the time for this answer, which runs out at Deadline.
	Time     time.Duration
	Deadline time.Time
	// Bank is what is left to pay for any time beyond that.
	Bank time.Duration
}

// End is a finished game.
type End[S any] struct {
	*Game[S]
	Result *trekv1.Result
	// Events is what happened in public since the last turn.
	Events []*trekv1.Event
	// Receipt is the final hash of the game's log, in hex, for `trekctl verify ID --head RECEIPT`.
	Receipt string
}
