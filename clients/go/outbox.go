package trekbot

import (
	"context"
	"slices"
	"sync"

	"trekbot/trekv1"
)

// maxBatch keeps a batch of the longest actions below the host's limit on message size.
const maxBatch = 128

// outbox gathers the replies of all games for the stream's one writer.
type outbox struct {
	mu      sync.Mutex
	replies []*trekv1.BotMessage
	ready   chan struct{}
}

func newOutbox() *outbox {
	return &outbox{ready: make(chan struct{}, 1)}
}

func (o *outbox) put(reply *trekv1.BotMessage) {
	o.mu.Lock()
	o.replies = append(o.replies, reply)
	o.mu.Unlock()
	select {
	case o.ready <- struct{}{}:
	default:
	}
}

func (o *outbox) take() []*trekv1.BotMessage {
	o.mu.Lock()
	defer o.mu.Unlock()
	replies := o.replies
	o.replies = nil
	return replies
}

// write sends whatever has gathered since its last send, until the stream ends.
// The stream's reader learns why it ended.
func (o *outbox) write(ctx context.Context, stream trekv1.PlayService_PlayClient) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-o.ready:
		}
		for batch := range slices.Chunk(o.take(), maxBatch) {
			if stream.Send(&trekv1.PlayRequest{Messages: batch}) != nil {
				return
			}
		}
	}
}
