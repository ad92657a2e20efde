package client

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"evaluator.invalid/client/evaluatorv1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const pause = 250 * time.Millisecond

// Watch yields a run's events after the cursor (0 for all) until the run stops. It goes on from
// its cursor after a lost connection, so no trial is lost or repeated. An error comes last.
func (c *Client) Watch(ctx context.Context, runID string, cursor int64) iter.Seq2[*evaluatorv1.WatchRunResponse, error] {
	return func(yield func(*evaluatorv1.WatchRunResponse, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		position := cursor
		var lostAt time.Time
		for {
			stream, err := c.WatchRun(ctx, &evaluatorv1.WatchRunRequest{RunId: runID, Cursor: position})
			for err == nil {
				var event *evaluatorv1.WatchRunResponse
				if event, err = stream.Recv(); err == nil {
					position, lostAt = event.GetCursor(), time.Time{}
					if !yield(event, nil) {
						return
					}
				}
			}
			if errors.Is(err, io.EOF) {
				return
			}
			if lostAt.IsZero() {
				lostAt = time.Now()
			}
			code := status.Code(err)
			if (code != codes.Unavailable && code != codes.ResourceExhausted) || time.Since(lostAt) >= c.patience {
				yield(nil, err)
				return
			}
			select {
			case <-ctx.Done(): // The next call reports it.
			case <-time.After(pause):
			}
		}
	}
}
