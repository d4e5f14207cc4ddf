package trekbot

import (
	"encoding/json"
	"fmt"
	"strings"

	"trekbot/trekv1"
)

// Outside says whether the game is one that does not come with trekctl.
// Its options, views and events are then plain JSON.
func (g *Game[S]) Outside() bool {
	return g.Options.GetOutside() != nil
}

// ReadOptions decodes an outside game's options, as [json.Unmarshal] does.
func (g *Game[S]) ReadOptions(into any) error {
	return read("options", g.Options.GetOutside().GetJson(), into)
}

// ReadView decodes an outside game's view, as [json.Unmarshal] does.
func (t *Turn[S]) ReadView(into any) error {
	return read("view", t.View.GetJson(), into)
}

// ReadEvent decodes an outside game's event, as [json.Unmarshal] does. It is an object whose one
// key is its kind, as in {"fault":{"seat":1,"kind":"timeout"}}. A kind of event that this package
// does not know is an empty object.
func ReadEvent(event *trekv1.Event, into any) error {
	text := "{}"
	switch kind := event.GetKind().(type) {
	case *trekv1.Event_Json:
		text = kind.Json
	case *trekv1.Event_Fault:
		text = fmt.Sprintf(`{"fault":{"seat":%d,"kind":%q}}`, kind.Fault.Seat, nameOf(kind.Fault.Kind))
	case *trekv1.Event_Forfeit:
		text = fmt.Sprintf(`{"forfeit":{"seat":%d,"cause":%q}}`, kind.Forfeit.Seat, nameOf(kind.Forfeit.Cause))
	case nil:
	default:
		text = ""
	}
	return read("event", text, into)
}

func read(what, text string, into any) error {
	if text == "" {
		return fmt.Errorf("cannot read the %s as JSON: this is not an outside game", what)
	}
	if err := json.Unmarshal([]byte(text), into); err != nil {
		return fmt.Errorf("cannot read the %s: %w", what, err)
	}
	return nil
}

func nameOf(fault trekv1.FaultKind) string {
	return strings.ToLower(strings.TrimPrefix(fault.String(), "FAULT_KIND_"))
}
