package trekbot

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"trekbot/trekv1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func commitments(seals ...*seal) (list []*trekv1.Commitment) {
	for seat, s := range seals {
		list = append(list, &trekv1.Commitment{Seat: uint32(seat), Digest: s.digest})
	}
	return list
}

func answers(seals ...*seal) (list []*trekv1.Answer) {
	for seat, s := range seals {
		list = append(list, &trekv1.Answer{Seat: uint32(seat), Action: s.action, Salt: s.salt})
	}
	return list
}

func TestDigestsMatchTheSharedVectors(t *testing.T) {
	text, err := os.ReadFile("../../tests/vectors/commitment.json")
	must(t, err)
	var vectors struct {
		Cases []struct {
			GameID               string `json:"game_id"`
			Step, Seat           uint32
			Action, Salt, Digest string
		}
	}
	must(t, json.Unmarshal(text, &vectors))
	if len(vectors.Cases) == 0 {
		t.Fatal("no cases")
	}
	for _, c := range vectors.Cases {
		salt, err := hex.DecodeString(c.Salt)
		must(t, err)
		if got := hex.EncodeToString(digest(c.GameID, c.Step, c.Seat, c.Action, salt)); got != c.Digest {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestEachSealHasAFreshSalt(t *testing.T) {
	if bytes.Equal(newSeal("g", 0, 0, "pig").salt, newSeal("g", 0, 0, "pig").salt) {
		t.Error("two seals share a salt")
	}
}

func TestAHostThatCheatsIsCaught(t *testing.T) {
	own, other, swapped := newSeal("g", 3, 0, "mouse"), newSeal("g", 3, 1, "pig"), newSeal("g", 3, 1, "deer")
	wantError(t, own.checkCommitments(commitments(other, other)), "game g, step 3: this bot's commitment")
	wantError(t, own.checkCommitments(nil), "this bot's commitment")
	must(t, own.checkCommitments(commitments(own, other)))
	must(t, own.checkCommitments(commitments(own, swapped))) // too late: the bot has revealed

	must(t, own.checkReveals(answers(own, other)))
	faulted := &trekv1.Answer{Seat: 1, Fault: trekv1.FaultKind_FAULT_KIND_FALSE_REVEAL}
	must(t, own.checkReveals(append(answers(own), faulted)))
	wantError(t, own.checkReveals(answers(own, swapped)), "seat 1's reveal does not match")
	wantError(t, own.checkReveals(answers(other, other)), "seat 0's reveal does not match")
	wantError(t, own.checkReveals(answers(own, other, newSeal("g", 3, 2, "pig"))), "seat 2's reveal does not match")
	wantError(t, own.checkReveals(answers(own)), "seat 1's reveal is left out")
}
