package trekbot

import (
	"strings"
	"testing"

	"trekbot/trekv1"
)

func TestABuiltInGameHasNoJSONToRead(t *testing.T) {
	turn := &Turn[int]{Game: &Game[int]{}, View: &trekv1.View{Game: &trekv1.View_EchoTango{}}}
	event := &trekv1.Event{Kind: &trekv1.Event_Out{}}
	var into any
	for _, err := range []error{turn.ReadOptions(&into), turn.ReadView(&into), ReadEvent(event, &into)} {
		if err == nil || !strings.Contains(err.Error(), "not an outside game") {
			t.Error(err)
		}
	}
}

func TestAnEventOfAnUnknownKindIsEmpty(t *testing.T) {
	var into map[string]any
	must(t, ReadEvent(&trekv1.Event{}, &into))
	if into == nil || len(into) > 0 {
		t.Error(into)
	}
}
