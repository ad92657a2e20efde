package client

import (
	"context"
	"errors"
	"fmt"
	"io"

	"evaluator.invalid/client/evaluatorv1"
)

// Export writes an export that is one file, such as the format "html" or "csv", to out.
// For a format that is a folder, read the pieces of ExportRuns.
func (c *Client) Export(ctx context.Context, request *evaluatorv1.ExportRunsRequest, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.ExportRuns(ctx, request)
	if err != nil {
		return err
	}
	for {
		piece, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if piece.GetPath() != "" {
			return fmt.Errorf("the format %q is a folder: call ExportRuns", request.GetFormat())
		}
		if _, err := out.Write(piece.GetData()); err != nil {
			return err
		}
	}
}
